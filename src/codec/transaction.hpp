#pragma once

#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "codec/number.hpp"
#include "codec/signature.hpp"

namespace chainkeep {

/// The EIP-2718 types whose encoding we know.
enum class TransactionType : uint8_t {
    legacy = 0,
    access_list = 1,  // EIP-2930
    dynamic_fee = 2,  // EIP-1559
    blob = 3,         // EIP-4844
    set_code = 4,     // EIP-7702
};

/// A signed transaction. Its views point into the bytes that it was decoded from.
struct Transaction {
    TransactionType type{};
    std::optional<uint64_t> chain_id;
    uint64_t nonce = 0;
    std::optional<Uint256> gas_price;
    std::optional<Uint256> max_priority_fee_per_gas;
    std::optional<Uint256> max_fee_per_gas;
    uint64_t gas = 0;
    std::optional<Address> to;
    Uint256 value;
    ByteView input;
    std::optional<Uint256> max_fee_per_blob_gas;
    std::vector<Hash> blob_versioned_hashes;
    Signature signature;
    /// The encoded fields before the signature.
    ByteView signed_fields;

    /// What a unit of gas costs in a block with this base fee (EIP-1559).
    Uint256 effective_gas_price(const Uint256& base_fee_per_gas) const;

    /// A legacy `v` is 27 or 28, or from EIP-155 on `2 * chain_id` plus 35 or 36. Takes it from `signature.y_parity`.
    void split_legacy_v();
    uint64_t legacy_v() const { return signature.y_parity + (chain_id ? 2 * *chain_id + 35 : 27); }
};

/// The EIP-2718 type of an encoded transaction, known to us or not.
TransactionType transaction_type(ByteView encoded);

/// Throws BadData unless `encoded` is exactly one transaction of a type that we know.
Transaction decode_transaction(ByteView encoded);

/// The sender of each, or nothing where no key could have made its signature.
std::vector<std::optional<Address>> recover_senders(std::span<const Transaction* const> transactions);

}  // namespace chainkeep
