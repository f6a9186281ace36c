#pragma once

#include "codec/transaction.hpp"
#include "execution/l1_fee.hpp"
#include "execution/rpc_object.hpp"

namespace chainkeep::execution {

struct Log {
    /// `LOG4` has the most.
    static constexpr size_t most_topics = 4;

    std::optional<Address> address;
    std::span<const Hash> topics;
    std::optional<ByteView> data;
    /// False if a part of it could not be read. Its topics then end before the first such.
    bool is_whole = true;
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

/// What a rollup's receipt says of the fee for L1. No root covers it.
struct RollupReceipt {
    std::optional<Uint256> l1_fee;
    std::optional<uint64_t> l1_gas_used;
    /// Arbitrum: the part of the gas used that pays for L1.
    std::optional<uint64_t> gas_used_for_l1;
    L1FeeParameters parameters;
};

/// It is empty for a transaction that the node has no receipt for.
struct Receipt {
    std::optional<Hash> transaction_hash;
    std::optional<Hash> block_hash;
    std::optional<uint64_t> status;
    std::optional<Hash> state_root;
    std::optional<uint64_t> cumulative_gas_used;
    /// Empty unless the node gave one of the right size.
    ByteView bloom;
    std::optional<std::span<const Log>> logs;
    std::optional<uint64_t> deposit_nonce;
    std::optional<uint64_t> deposit_version;

    /// No root covers these.
    std::optional<uint64_t> gas_used;
    std::optional<Uint256> effective_gas_price;
    std::optional<uint64_t> blob_gas_used;
    std::optional<Uint256> blob_gas_price;
    std::optional<Address> contract_address;
    /// Null unless the node told a fee for L1. It is kept in the arena.
    const RollupReceipt* rollup = nullptr;

    void read_from(const RpcObject& json);

    std::span<const Log> known_logs() const { return logs.value_or(std::span<const Log>()); }
    bool fits(ReceiptForm form) const {
        return cumulative_gas_used && logs && (form.state_root ? state_root.has_value() : status.has_value());
    }
    /// Appends the bytes that the receipts root is of.
    void encode(std::string& out, TransactionType type, ReceiptForm form, Bloom source) const;
};

}  // namespace chainkeep::execution
