#pragma once

#include "execution/receipt.hpp"

namespace chainkeep::execution {

struct TokenTransfer {
    /// `erc20`, `erc721` or `erc1155`.
    std::string_view standard;
    std::optional<Address> operator_address;
    Address from{};
    Address to{};
    std::optional<Uint256> token_id;
    Uint256 amount;
};

/// The transfers that a log announces: none unless it has exactly the layout of a standard's event.
std::vector<TokenTransfer> token_transfers(const Log& log);

}  // namespace chainkeep::execution
