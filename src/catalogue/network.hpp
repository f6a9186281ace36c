#pragma once

#include "consensus/chain_spec.hpp"
#include "execution/rules.hpp"
#include "source/source.hpp"
#include "store/store.hpp"

/// Keeps a store, and the nodes that fill it, to one network.
namespace chainkeep {

struct Network {
    std::string id;
    std::string name;
};

Network network_of(const consensus::ChainSpec& spec);
Network network_of(const execution::Chain& chain);

/// Each throws if the two do not belong together.
void check_network(StoreReader& store, const Network& network);
void check_same_network(const consensus::ChainSpec& spec, const execution::Chain& chain);
/// Two networks may share a chain id, so this compares a finalized payload with its block, where both nodes have it.
void check_same_chain(Source& beacon, Source& rpc, const std::stop_token& stop);

/// Makes `store` ready to take a network's blocks. `chunk_size` counts only for a new store.
StoreInfo adopt_network(Store& store, const consensus::ChainSpec& spec, std::optional<uint64_t> chunk_size);
StoreInfo adopt_network(Store& store, const execution::Chain& chain, std::optional<uint64_t> chunk_size);

/// What `adopt_network` kept, if it came that far.
std::optional<consensus::ChainSpec> stored_spec(StoreReader& store);
std::optional<execution::Chain> stored_chain(StoreReader& store);

/// Tells the metrics.
void note_forks(const consensus::ChainSpec& spec);

}  // namespace chainkeep
