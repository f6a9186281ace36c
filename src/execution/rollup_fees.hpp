#pragma once

#include "execution/block.hpp"

namespace chainkeep::execution {

/// What one transaction paid on a rollup, in wei. The total is the sum of the three fees.
struct RollupFees {
    std::optional<Uint256> l2_fee;
    std::optional<Uint256> l1_fee;
    std::optional<Uint256> operator_fee;
    std::optional<Uint256> total_fee;
    std::optional<uint64_t> l1_gas_used;
    std::optional<uint64_t> gas_used_for_l1;
    L1FeeParameters parameters;
};

/// One for each transaction, or none if the block is not a rollup's. The block must have its derived fields.
std::vector<RollupFees> rollup_fees(const Block& block);

}  // namespace chainkeep::execution
