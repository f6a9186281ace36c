#pragma once

#include <optional>
#include <vector>

#include "codec/number.hpp"
#include "execution/rules.hpp"

namespace chainkeep::execution {

class Block;

/// What no hash covers of a transaction and its receipt. Each is worked out where the checked data and the chain's
/// rules fix it, and is otherwise what the node gave.
struct DerivedFields {
    std::optional<Address> from;
    std::optional<uint64_t> nonce;
    std::optional<uint64_t> gas_used;
    std::optional<Uint256> effective_gas_price;
    /// The same, or failing that, what the transaction's own fees come to.
    std::optional<Uint256> gas_price;
    std::optional<uint64_t> blob_gas_used;
    std::optional<Uint256> blob_gas_price;
    std::optional<Address> contract_address;
};

enum class Senders : uint8_t { as_given, recovered };

/// One for each transaction of a block that has its receipts.
std::vector<DerivedFields> derive_fields(const Block& block, Senders senders);

/// Section 7 of the Yellow Paper.
Address created_address(const Address& sender, uint64_t nonce);

/// `get_base_fee_per_blob_gas` of EIP-4844. Nothing if it passes 256 bits.
std::optional<Uint256> blob_base_fee(uint64_t excess_blob_gas, BlobFeeRule rule);

}  // namespace chainkeep::execution
