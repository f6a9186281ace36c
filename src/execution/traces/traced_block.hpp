#pragma once

#include "execution/dataset.hpp"
#include "execution/rules.hpp"
#include "execution/traces/frame.hpp"

namespace chainkeep::execution {

/// What the store has proved of a transaction, which its trace must agree with. An unknown chain's may lack any part.
struct ProvenTransaction {
    struct ProvenLog {
        Address address{};
        uint64_t digest = 0;
    };

    Hash hash{};
    std::optional<uint64_t> type;
    std::optional<Address> from;
    std::optional<Address> to;
    std::optional<Uint256> value;
    std::optional<uint64_t> gas;
    std::optional<uint64_t> input_digest;
    std::optional<uint64_t> status;
    std::optional<uint64_t> gas_used;
    std::optional<Address> contract_address;
    std::vector<ProvenLog> logs;
};

/// Which contracts a self-destruct removes, with any ether that they have at the end of the transaction.
enum class Destruction : uint8_t {
    any,
    /// EIP-6780.
    of_new_contracts,
    /// EIP-8246.
    keeps_balance,
};

struct TracedBlock {
    Subject subject;
    Destruction destruction = Destruction::any;
    std::vector<ProvenTransaction> transactions;
};

/// The stored blocks of `range`, from their derived rows or else from their raw ones. Throws BadData if any is missing.
std::vector<TracedBlock> read_traced_blocks(const Chain& chain, Range range, const StoredInputs& stored);

}  // namespace chainkeep::execution
