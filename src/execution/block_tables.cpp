#include "execution/tables.hpp"

namespace chainkeep::execution {
namespace {

uint64_t count_logs(const Block& block) {
    uint64_t count = 0;
    for (const Receipt& receipt : block.receipts) count += receipt.known_logs().size();
    return count;
}

Derivation<Block> blocks() {
    using Row = const BlockItem<Header>&;
    return derive_from(
        block_table<Header>(
            "blocks", "Each canonical block's header. A field is NULL before its fork.", {},
            {
                {"parent_hash", "The hash of the block before.", [](Row r) { return r.item.parent_hash; }},
                {"ommers_hash", "The hash of its uncles' headers.", [](Row r) { return r.item.ommers_hash; }},
                {"miner", "Who gets the priority fees.", [](Row r) { return r.item.miner; }},
                {"state_root", "The root of the state after it.", [](Row r) { return r.item.state_root; }},
                {"transactions_root", "The root of its transactions.", [](Row r) { return r.item.transactions_root; }},
                {"receipts_root", "The root of its receipts.", [](Row r) { return r.item.receipts_root; }},
                {"logs_bloom", "The Bloom filter of its logs.", [](Row r) { return r.item.logs_bloom; }},
                {"difficulty", "0 from the merge.", [](Row r) { return r.item.difficulty; }},
                {"gas_limit", "The most gas that it may use.", [](Row r) { return unbounded(r.item.gas_limit); }},
                {"gas_used", "The gas that it used; from Amsterdam, before refunds.",
                 [](Row r) { return r.item.gas_used; }},
                {"extra_data", "Bytes of the builder's choice.", [](Row r) { return r.item.extra_data; }},
                {"mix_hash", "Proof of work, and from the merge the RANDAO value.",
                 [](Row r) { return r.item.mix_hash; }},
                {"nonce", "Proof of work; zeros from the merge.", [](Row r) { return r.item.nonce; }},
                {"aura_step", "Gnosis before its merge: the AuRa step.", [](Row r) { return r.item.aura_step; }},
                {"aura_signature", "Gnosis before its merge: the sealer's signature.",
                 [](Row r) { return r.item.aura_signature; }},
                {"base_fee_per_gas", "In wei, from London.", [](Row r) { return r.item.base_fee_per_gas; }},
                {"withdrawals_root", "From Shanghai.", [](Row r) { return r.item.withdrawals_root; }},
                {"blob_gas_used", "From Cancun.", [](Row r) { return r.item.blob_gas_used; }},
                {"excess_blob_gas", "What sets the blob fee, from Cancun.",
                 [](Row r) { return r.item.excess_blob_gas; }},
                {"parent_beacon_block_root", "From Cancun.", [](Row r) { return r.item.parent_beacon_block_root; }},
                {"requests_hash", "From Prague.", [](Row r) { return r.item.requests_hash; }},
                {"block_access_list_hash", "From Amsterdam.", [](Row r) { return r.item.block_access_list_hash; }},
                {"slot_number", "Its beacon slot, from Amsterdam.", [](Row r) { return r.item.slot_number; }},
                {"size", "Its size in bytes: that of its RLP, or on the word of the node's JSON.",
                 [](Row r) { return r.block.size; }},
                {"transactions_count", "Its rows in `transactions`.",
                 [](Row r) { return r.block.transactions.size(); }},
                {"logs_count", "Its rows in `logs`.", [](Row r) { return count_logs(r.block); }},
                {"withdrawals_count", "Its rows in `withdrawals`.", [](Row r) { return r.block.withdrawals.size(); }},
                {"verified", "Whether its hash, each transaction's hash and its roots all recompute.",
                 [](Row r) { return !r.block.unverified_reason; }},
                {"unverified_reason", "Why not.", [](Row r) { return r.block.unverified_reason; }},
            }),
        [](const Block& block) { return just(block.header); }, {"block_hash"});
}

using TransactionRow = const BlockItem<RpcTransaction>&;

const Receipt& receipt_of(TransactionRow row) {
    return row.block.receipts[row.index];
}

const DerivedFields& derived_of(TransactionRow row) {
    return row.block.derived[row.index];
}

template <class Value>
std::optional<Value> given(bool is_given, const Value& value) {
    return is_given ? std::optional(value) : std::nullopt;
}

template <class Value>
std::optional<Value> if_deposit(TransactionRow row, Value Deposit::* field) {
    return row.item.deposit ? std::optional((*row.item.deposit).*field) : std::nullopt;
}

Derivation<Block> transactions() {
    using Row = TransactionRow;
    return derive_from(
        block_table<RpcTransaction>(
            "transactions", "Each transaction, with its receipt.", {"transaction_index"},
            {
                {"transaction_index", "Its position in the block.", [](Row r) { return r.index; }},
                {"transaction_hash", "Its hash.", [](Row r) { return r.item.hash; }},
                {"transaction_type", "Its EIP-2718 type; 0 is legacy.", [](Row r) { return r.item.type_number; }},
                {"chain_id", "The chain that it is signed for; NULL without EIP-155.",
                 [](Row r) { return r.item.chain_id; }},
                {"from_address",
                 "The sender, recovered from the signature; with `--skip-senders` or no signature, on the node's word.",
                 [](Row r) { return derived_of(r).from; }},
                {"to_address", "The recipient; NULL when it creates a contract.", [](Row r) { return r.item.to; }},
                {"value", "The wei sent.", [](Row r) { return given(r.item.has_value, r.item.value); }},
                {"nonce", "The sender's count of earlier transactions.",
                 [](Row r) { return unbounded(derived_of(r).nonce); }},
                {"gas", "The most gas that it may use.",
                 [](Row r) { return given(r.item.has_gas, unbounded(r.item.gas)); }},
                {"gas_price", "As `effective_gas_price`, and where that is unknown, the price that its fees come to.",
                 [](Row r) { return derived_of(r).gas_price; }},
                {"max_fee_per_gas", "The most that it offered, in wei; types 2 to 4.",
                 [](Row r) { return r.item.max_fee_per_gas; }},
                {"max_priority_fee_per_gas", "The most tip that it offered, in wei; types 2 to 4.",
                 [](Row r) { return r.item.max_priority_fee_per_gas; }},
                {"max_fee_per_blob_gas", "The most that it offered for blob gas, in wei; type 3.",
                 [](Row r) { return r.item.max_fee_per_blob_gas; }},
                {"input", "The call data.", [](Row r) { return given(r.item.has_input, r.item.input); }},
                {"access_list", "As JSON; types 1 to 4.",
                 [](Row r) {
                     return r.item.access_list_json().transform(
                         [](std::string json) { return Document{std::move(json)}; });
                 }},
                {"blob_versioned_hashes", "Its blobs.", [](Row r) { return std::span(r.item.blob_versioned_hashes); }},
                {"source_hash", "OP-stack deposits: what names its origin.",
                 [](Row r) { return if_deposit(r, &Deposit::source_hash); }},
                {"mint", "OP-stack deposits: the wei minted.", [](Row r) { return if_deposit(r, &Deposit::mint); }},
                {"is_system", "OP-stack deposits: whether it is free of the gas limit.",
                 [](Row r) { return if_deposit(r, &Deposit::is_system); }},
                {"status", "1 if it succeeded and 0 if it reverted, from Byzantium.",
                 [](Row r) { return receipt_of(r).status; }},
                {"post_state_root", "The state root after it, before Byzantium.",
                 [](Row r) { return receipt_of(r).state_root; }},
                {"gas_used", "The gas that it used.", [](Row r) { return derived_of(r).gas_used; }},
                {"cumulative_gas_used", "The same, with the block's earlier transactions.",
                 [](Row r) { return receipt_of(r).cumulative_gas_used; }},
                {"effective_gas_price",
                 "The wei that it paid for a unit of gas, by the chain's rule or else its receipt.",
                 [](Row r) { return derived_of(r).effective_gas_price; }},
                {"blob_gas_used", "Type 3: its blob gas.", [](Row r) { return derived_of(r).blob_gas_used; }},
                {"blob_gas_price", "Type 3: the wei for a unit of that, by the chain's rule or else its receipt.",
                 [](Row r) { return derived_of(r).blob_gas_price; }},
                {"contract_address", "The address of the contract that it set out to create; see `status`.",
                 [](Row r) { return derived_of(r).contract_address; }},
                {"logs_count", "Its rows in `logs`; NULL if the node has no receipt for it.",
                 [](Row r) { return given(receipt_of(r).logs.has_value(), receipt_of(r).known_logs().size()); }},
            }),
        [](const Block& block) { return std::span(block.transactions); },
        {"transaction_hash", "from_address", "to_address"});
}

Derivation<Block> withdrawals() {
    using Row = const BlockItem<Withdrawal>&;
    return derive_from(
        block_table<Withdrawal>(
            "withdrawals", "Each payment from a validator's balance, from Shanghai.", {"withdrawal_index"},
            {
                {"withdrawal_index", "Its number in the whole chain.", [](Row r) { return r.item.index; }},
                {"validator_index", "The validator.", [](Row r) { return r.item.validator_index; }},
                {"address", "Who is paid.", [](Row r) { return r.item.address; }},
                {"amount", "In gwei of the staked token, which on Gnosis is not the native coin.",
                 [](Row r) { return r.item.amount; }},
            }),
        [](const Block& block) { return std::span(block.withdrawals); }, {"address"});
}

struct PlacedAuthorization {
    uint64_t transaction_index;
    uint64_t index;
    const Authorization& authorization;
};

std::vector<PlacedAuthorization> authorizations_of(const Block& block) {
    std::vector<PlacedAuthorization> all;
    for (uint64_t tx = 0; tx < block.transactions.size(); ++tx) {
        const std::vector<Authorization>& list = block.transactions[tx].authorizations;
        for (uint64_t index = 0; index < list.size(); ++index) all.push_back({tx, index, list[index]});
    }
    return all;
}

Derivation<Block> authorizations() {
    using Row = const BlockItem<PlacedAuthorization>&;
    return derive_from(
        block_table<PlacedAuthorization>(
            "authorizations", "Each EIP-7702 authorization as it was sent, whether or not it took effect.",
            {"transaction_index", "authorization_index"},
            {
                {"transaction_index", "Its transaction's position in the block.",
                 [](Row r) { return r.item.transaction_index; }},
                {"authorization_index", "Its position in the transaction.", [](Row r) { return r.item.index; }},
                {"transaction_hash", "Its transaction.",
                 [](Row r) { return r.block.transactions[r.item.transaction_index].hash; }},
                {"chain_id", "The chain that it is for; 0 is any.",
                 [](Row r) { return Identifier{r.item.authorization.chain_id}; }},
                {"address", "The code that the authority delegates to.",
                 [](Row r) { return r.item.authorization.address; }},
                {"nonce", "The nonce that the authority must have.",
                 [](Row r) { return unbounded(r.item.authorization.nonce); }},
                {"y_parity", "Of its signature.", [](Row r) { return r.item.authorization.signature.y_parity; }},
                {"r", "Of its signature.", [](Row r) { return r.item.authorization.signature.r.big_endian; }},
                {"s", "Of its signature.", [](Row r) { return r.item.authorization.signature.s.big_endian; }},
                {"authority", "Who signed it; NULL if the signature is not valid.",
                 [](Row r) { return r.item.authorization.recover_authority(); }},
            }),
        authorizations_of);
}

}  // namespace

Derivations<Block> block_tables() {
    return {blocks(), transactions(), withdrawals(), authorizations()};
}

}  // namespace chainkeep::execution
