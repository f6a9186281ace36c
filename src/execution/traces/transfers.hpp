#pragma once

#include "execution/traces/traced_block.hpp"

namespace chainkeep::execution {

/// Ether that left an account for good.
struct NativeTransfer {
    /// The frame that moved it; for a burn, the self-destruct.
    size_t frame = 0;
    Address from{};
    /// Nothing for a burn.
    std::optional<Address> to;
    Uint256 value;
};

/// Visits in order the transfers of a tree in the common form. What a destroyed contract still holds at the end is
/// burnt.
void visit_transfers(const CallTree& tree, Destruction destruction,
                     const std::function<void(const NativeTransfer&)>& visit);

}  // namespace chainkeep::execution
