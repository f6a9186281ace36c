#include "base/error.hpp"
#include "codec/hash.hpp"
#include "codec/transaction.hpp"
#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

std::span<const ExecutionPayload> payload_in(const BlockSource& source) {
    return {source.payload(), source.payload() != nullptr ? 1U : 0U};
}

Derivation<BlockSource> execution_payloads() {
    using Row = const BlockItem<ExecutionPayload>&;
    return block_table<ExecutionPayload>(
        "execution_payloads", "The execution block that each block brought to the chain, from the merge on.", {},
        payload_in,
        {
            {"block_number", "Its number.", [](Row r) { return r.item.block_number; }},
            {"block_hash", "Its hash.", [](Row r) { return r.item.block_hash; }},
            {"parent_hash", "The hash of the one before.", [](Row r) { return r.item.parent_hash; }},
            {"fee_recipient", "Who gets the priority fees.", [](Row r) { return r.item.fee_recipient; }},
            {"state_root", "The root of the execution state after it.", [](Row r) { return r.item.state_root; }},
            {"receipts_root", "The root of its receipts.", [](Row r) { return r.item.receipts_root; }},
            {"logs_bloom", "The Bloom filter of its logs.", [](Row r) { return ByteView(r.item.logs_bloom); }},
            {"prev_randao", "The randomness that contracts see.", [](Row r) { return r.item.prev_randao; }},
            {"gas_limit", "The most gas that it may use.", [](Row r) { return r.item.gas_limit; }},
            {"gas_used", "The gas that it used.", [](Row r) { return r.item.gas_used; }},
            {"timestamp", "Its time, in seconds since 1970.", [](Row r) { return r.item.timestamp; }},
            {"base_fee_per_gas", "In wei.", [](Row r) { return r.item.base_fee_per_gas; }},
            {"extra_data", "Bytes of the builder's choice.", [](Row r) { return r.item.extra_data; }},
            {"transactions_count", "Its rows in `transactions`.", [](Row r) { return r.item.transactions.size(); }},
            {"withdrawals_count", "Its rows in `withdrawals`.", [](Row r) { return r.item.withdrawals.size(); }},
            {"blob_gas_used", "The gas of its blobs, from Deneb.", [](Row r) { return r.item.blob_gas_used; }},
            {"excess_blob_gas", "What sets the blob fee, from Deneb.", [](Row r) { return r.item.excess_blob_gas; }},
            {"block_access_list_hash", "From Gloas.",
             [](Row r) { return r.item.block_access_list.transform([](ByteView list) { return keccak256(list); }); }},
            {"slot_number", "From Gloas.", [](Row r) { return r.item.slot_number; }},
        },
        {"block_hash", "block_number"});
}

struct PayloadTransaction {
    ByteView encoded;
    Hash hash;
    /// Nothing if we do not know its encoding.
    std::optional<Transaction> decoded;
    std::optional<Address> sender;

    /// A field that every known type has.
    template <class Value>
    std::optional<Value> get(Value Transaction::* field) const {
        return decoded ? std::optional((*decoded).*field) : std::nullopt;
    }
    /// A field that only some have.
    template <class Value>
    std::optional<Value> get(std::optional<Value> Transaction::* field) const {
        return decoded ? (*decoded).*field : std::nullopt;
    }
};

/// The block's root vouches for the bytes, so those that do not decode are not damaged: only new to us.
std::optional<Transaction> decode_if_known(ByteView encoded) {
    try {
        return decode_transaction(encoded);
    } catch (const BadData&) {
        return std::nullopt;
    }
}

void add_senders(std::span<PayloadTransaction> transactions) {
    std::vector<const Transaction*> known;
    for (const PayloadTransaction& transaction : transactions) {
        if (transaction.decoded) known.push_back(&*transaction.decoded);
    }
    const std::vector<std::optional<Address>> senders = recover_senders(known);
    auto sender = senders.begin();
    for (PayloadTransaction& transaction : transactions) {
        if (transaction.decoded) transaction.sender = *sender++;
    }
}

std::vector<PayloadTransaction> transactions_of(const BlockSource& source) {
    std::vector<PayloadTransaction> transactions;
    if (source.payload() == nullptr) return transactions;
    const std::vector<ByteView>& encoded = source.payload()->transactions;
    const std::vector<Hash> hashes = keccak256_each(encoded);
    transactions.reserve(encoded.size());
    for (size_t i = 0; i < encoded.size(); ++i)
        transactions.push_back({encoded[i], hashes[i], decode_if_known(encoded[i])});
    if (source.recover_senders) add_senders(transactions);
    return transactions;
}

Derivation<BlockSource> transactions() {
    using Row = const BlockItem<PayloadTransaction>&;
    return block_table<PayloadTransaction>(
        "transactions",
        "Each transaction of a payload. One of an unknown type has its bytes in `raw`, and NULL from `chain_id` to "
        "`input`.",
        {"transaction_index"}, transactions_of,
        {
            {"block_number", "The payload's number.", [](Row r) { return r.block.payload()->block_number; }},
            {"block_hash", "The payload's hash.", [](Row r) { return r.block.payload()->block_hash; }},
            {"transaction_index", "Its position in the payload.", [](Row r) { return r.index; }},
            {"transaction_hash", "Its hash.", [](Row r) { return r.item.hash; }},
            {"fee_recipient", "The payload's fee recipient.", [](Row r) { return r.block.payload()->fee_recipient; }},
            {"gas_limit", "The payload's gas limit; see `gas`.", [](Row r) { return r.block.payload()->gas_limit; }},
            {"gas_used", "The gas that the whole payload used.", [](Row r) { return r.block.payload()->gas_used; }},
            {"base_fee_per_gas", "The payload's base fee, in wei.",
             [](Row r) { return r.block.payload()->base_fee_per_gas; }},
            {"transaction_type", "Its EIP-2718 type; 0 is legacy.",
             [](Row r) { return transaction_type(r.item.encoded); }},
            {"chain_id", "The chain that it is signed for; NULL without EIP-155.",
             [](Row r) { return r.item.get(&Transaction::chain_id); }},
            {"from_address", "The sender, recovered from the signature; NULL with `--skip-senders`.",
             [](Row r) { return r.item.sender; }},
            {"to_address", "The recipient; NULL when it creates a contract.",
             [](Row r) { return r.item.get(&Transaction::to); }},
            {"value", "The wei sent.", [](Row r) { return r.item.get(&Transaction::value); }},
            {"nonce", "The sender's count of earlier transactions.",
             [](Row r) { return unbounded(r.item.get(&Transaction::nonce)); }},
            {"gas", "The most gas that it may use.", [](Row r) { return r.item.get(&Transaction::gas); }},
            {"gas_price", "The wei that it paid for a unit of gas.",
             [](Row r) {
                 return r.item.decoded.transform([&](const Transaction& tx) {
                     return tx.effective_gas_price(r.block.payload()->base_fee_per_gas);
                 });
             }},
            {"max_fee_per_gas", "The most that it offered, in wei; types 2 to 4.",
             [](Row r) { return r.item.get(&Transaction::max_fee_per_gas); }},
            {"max_priority_fee_per_gas", "The most tip that it offered, in wei; types 2 to 4.",
             [](Row r) { return r.item.get(&Transaction::max_priority_fee_per_gas); }},
            {"max_fee_per_blob_gas", "The most that it offered for blob gas, in wei; type 3.",
             [](Row r) { return r.item.get(&Transaction::max_fee_per_blob_gas); }},
            {"input", "The call data.", [](Row r) { return r.item.get(&Transaction::input); }},
            {"blob_versioned_hashes", "Its blobs; they join `blob_commitments.versioned_hash`.",
             [](Row r) { return r.item.decoded ? r.item.decoded->blob_versioned_hashes : std::span<const Hash>(); }},
            {"raw", "Its bytes, only if its type is unknown.",
             [](Row r) { return r.item.decoded ? std::nullopt : std::optional(r.item.encoded); }},
        },
        {"transaction_hash", "from_address", "to_address"});
}

Derivation<BlockSource> withdrawals() {
    using Row = const BlockItem<Withdrawal>&;
    return block_table<Withdrawal>(
        "withdrawals", "Each payment from a validator's balance, from Capella.", {"withdrawal_index"},
        [](const BlockSource& source) {
            return source.payload() ? source.payload()->withdrawals : std::span<const Withdrawal>();
        },
        {
            {"block_number", "The payload's number.", [](Row r) { return r.block.payload()->block_number; }},
            {"block_hash", "The payload's hash.", [](Row r) { return r.block.payload()->block_hash; }},
            {"withdrawal_index", "Its number in the whole chain.", [](Row r) { return r.item.index; }},
            {"validator_index", "The validator; with bit 40 set, a builder.",
             [](Row r) { return r.item.validator_index; }},
            {"address", "Who is paid.", [](Row r) { return r.item.address; }},
            {"amount", "In gwei of the staked token, which on Gnosis is not the native coin.",
             [](Row r) { return r.item.amount; }},
        },
        {"validator_index", "address"});
}

Derivation<BlockSource> blob_commitments() {
    using Row = const BlockItem<KzgCommitment>&;
    return block_table<KzgCommitment>(
        "blob_commitments", "Each blob that a block commits to, from Deneb.", {"commitment_index"},
        [](const BlockSource& source) { return source.block.commitments(); },
        {
            {"commitment_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"commitment", "The KZG commitment.", [](Row r) { return r.item; }},
            {"versioned_hash", "The hash by which transactions name it.", [](Row r) { return versioned_hash(r.item); }},
        });
}

}  // namespace

Derivations<BlockSource> payload_tables() {
    return {execution_payloads(), transactions(), withdrawals(), blob_commitments()};
}

}  // namespace chainkeep::consensus
