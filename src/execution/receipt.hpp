#pragma once

#include "codec/transaction.hpp"
#include "execution/rpc_object.hpp"

namespace chainkeep::execution {

struct Log {
    Address address{};
    std::span<const Hash> topics;
    ByteView data;
    /// The block that the node says it is from.
    std::optional<Hash> block_hash;

    void read_from(const RpcObject& json);
    void append_rlp(std::string& out) const;
};

/// Which of a receipt's fields its root covers.
struct ReceiptForm {
    /// A state root in place of the status, as before EIP-658.
    bool state_root = false;
    /// A deposit's nonce even without a version. The OP-stack spec reads so for Regolith, though op-geth leaves it out.
    bool bare_deposit_nonce = false;
};

enum class Bloom : uint8_t { as_given, from_logs };

struct Receipt {
    Hash transaction_hash{};
    std::optional<Hash> block_hash;
    std::optional<uint64_t> status;
    std::optional<Hash> state_root;
    uint64_t cumulative_gas_used = 0;
    /// Empty unless the node gave one of the right size.
    ByteView bloom;
    std::span<const Log> logs;
    std::optional<uint64_t> deposit_nonce;
    std::optional<uint64_t> deposit_version;

    /// No root covers these.
    uint64_t gas_used = 0;
    std::optional<Uint256> effective_gas_price;
    std::optional<uint64_t> blob_gas_used;
    std::optional<Uint256> blob_gas_price;
    std::optional<Address> contract_address;

    void read_from(const RpcObject& json);

    bool fits(ReceiptForm form) const { return form.state_root ? state_root.has_value() : status.has_value(); }
    /// Appends the bytes that the receipts root is of.
    void encode(std::string& out, TransactionType type, ReceiptForm form, Bloom source) const;
};

}  // namespace chainkeep::execution
