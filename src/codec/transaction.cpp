#include "codec/transaction.hpp"

#include <utility>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep {
namespace {

using enum TransactionType;

std::optional<Address> read_recipient(rlp::Reader& fields) {
    if (!rlp::Reader(fields).bytes().empty()) return fields.fixed<20>();
    fields.bytes();
    return std::nullopt;
}

void read_signed_fields(rlp::Reader& fields, Transaction& tx) {
    if (tx.type != legacy) tx.chain_id = fields.uint64();
    tx.nonce = fields.uint64();
    if (tx.type < dynamic_fee) {
        tx.gas_price = fields.uint256();
    } else {
        tx.max_priority_fee_per_gas = fields.uint256();
        tx.max_fee_per_gas = fields.uint256();
    }
    tx.gas = fields.uint64();
    tx.to = read_recipient(fields);
    tx.value = fields.uint256();
    tx.input = fields.bytes();
    if (tx.type != legacy) fields.list();
    if (tx.type == blob) {
        tx.max_fee_per_blob_gas = fields.uint256();
        for (auto hashes = fields.list(); !hashes.empty();) tx.blob_versioned_hashes.push_back(hashes.fixed<32>());
    }
    if (tx.type == set_code) fields.list();
}

/// The bytes whose hash the sender signed.
std::string signing_message(const Transaction& tx) {
    std::string message;
    std::string suffix;
    if (tx.type != legacy) {
        message += static_cast<char>(tx.type);
    } else if (tx.chain_id) {
        for (const uint64_t field : {*tx.chain_id, uint64_t{0}, uint64_t{0}}) rlp::append_uint(suffix, field);
    }
    message += rlp::list_header(tx.signed_fields.size() + suffix.size());
    message += as_text(tx.signed_fields);
    message += suffix;
    return message;
}

}  // namespace

void Transaction::split_legacy_v() {
    const uint64_t v = signature.y_parity;
    if (v >= 35) chain_id = (v - 35) / 2;
    signature.y_parity = v >= 35 ? (v - 35) % 2 : v - 27;
}

Uint256 Transaction::effective_gas_price(const Uint256& base_fee_per_gas) const {
    if (gas_price) return *gas_price;
    return std::min(*max_fee_per_gas, base_fee_per_gas.saturating_add(*max_priority_fee_per_gas));
}

TransactionType transaction_type(ByteView encoded) {
    if (encoded.empty()) throw BadData("a transaction is empty");
    return encoded[0] >= 0xc0 ? legacy : TransactionType{encoded[0]};
}

Transaction decode_transaction(ByteView encoded) {
    Transaction tx{.type = transaction_type(encoded)};
    if (tx.type > set_code) throw BadData("transaction type {:#x} is unknown", std::to_underlying(tx.type));

    rlp::Reader fields = rlp::only_list(encoded.subspan(tx.type == legacy ? 0 : 1));

    const ByteView all_fields = fields.rest();
    read_signed_fields(fields, tx);
    tx.signed_fields = all_fields.first(all_fields.size() - fields.rest().size());
    tx.signature = {.y_parity = fields.uint64(), .r = fields.uint256(), .s = fields.uint256()};
    fields.expect_end();
    if (tx.type == legacy) tx.split_legacy_v();
    return tx;
}

std::vector<std::optional<Address>> recover_senders(std::span<const Transaction* const> transactions) {
    std::vector<std::string> messages(transactions.size());
    std::vector<ByteView> views(transactions.size());
    for (size_t i = 0; i < transactions.size(); ++i) {
        messages[i] = signing_message(*transactions[i]);
        views[i] = as_bytes(messages[i]);
    }
    const std::vector<Hash> digests = keccak256_each(views);

    std::vector<SignedDigest> batch(transactions.size());
    for (size_t i = 0; i < transactions.size(); ++i) batch[i] = {digests[i], transactions[i]->signature};
    return recover_signers(batch);
}

}  // namespace chainkeep
