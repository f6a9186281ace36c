#pragma once

#include "consensus/dataset.hpp"
#include "node/route.hpp"

/// Looks up validators in the state of a beacon node's head.
namespace chainkeep {

struct RegistryEntry {
    uint64_t index = 0;
    consensus::BlsPubkey pubkey{};
    /// Nothing while its credentials are a BLS key.
    std::optional<Address> withdrawal_address;
    uint64_t balance = 0;
    std::string status;
    /// When it joined the queue for activation.
    uint64_t eligibility_epoch = 0;
};

using RegistryVisitor = std::function<void(const RegistryEntry&)>;

/// Visits those of `pubkeys` that the chain has.
void look_up_keys(Route& route, const std::vector<consensus::BlsPubkey>& pubkeys, const RegistryVisitor& visit);
/// Visits those of `indexes`, which the chain must have, in memory that does not depend on how many they are.
void look_up_indexes(Route& route, const RangeSet& indexes, const RegistryVisitor& visit);

/// How many validators the chain has by now, but no more than `most`. It is `most` if the node will not say.
uint64_t count_validators(Route& route, uint64_t most);

}  // namespace chainkeep
