#pragma once

#include "execution/traces/traced_block.hpp"

namespace chainkeep::execution {

inline constexpr std::string_view reverted_error = "execution reverted";

/// Brings a checked tree to the one form that does not depend on the client that traced it.
void to_common_form(CallTree& tree, const ProvenTransaction& tx);

/// The text of Solidity's `Error(string)`, or the code of its `Panic(uint256)`.
std::optional<std::string> revert_reason(const Frame& frame);

}  // namespace chainkeep::execution
