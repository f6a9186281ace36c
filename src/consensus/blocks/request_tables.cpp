#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

Derivation<BlockSource> execution_requests() {
    using Row = const BlockItem<ExecutionRequests>&;
    return block_table<ExecutionRequests>(
        "execution_requests", "All the requests of each block that has any, from Electra.", {},
        [](const BlockSource& source) {
            const ExecutionRequests& requests = source.block.requests();
            return just(requests).first(requests.count() > 0 ? 1 : 0);
        },
        {
            {"payload", "The requests, as the API's JSON.",
             [](Row r) { return Document{requests_json(r.block.block)}; }},
            {"deposits_count", "Its rows in `deposit_requests`.", [](Row r) { return count32(r.item.deposits); }},
            {"withdrawals_count", "Its rows in `withdrawal_requests`.",
             [](Row r) { return count32(r.item.withdrawals); }},
            {"consolidations_count", "Its rows in `consolidation_requests`.",
             [](Row r) { return count32(r.item.consolidations); }},
        });
}

Derivation<BlockSource> deposit_requests() {
    using Row = const BlockItem<DepositRequest>&;
    return block_table<DepositRequest>(
        "deposit_requests", "Each deposit that came with a payload (EIP-6110).", {"request_index"},
        [](const BlockSource& source) { return std::span(source.block.requests().deposits); },
        {
            {"request_index", "Its position in the block's list.", [](Row r) { return r.index; }},
            {"pubkey", "The validator's key.", [](Row r) { return r.item.pubkey; }},
            {"withdrawal_credentials", "Who may withdraw.", [](Row r) { return r.item.withdrawal_credentials; }},
            {"amount", "In gwei.", [](Row r) { return unbounded(r.item.amount); }},
            {"signature", "The validator's signature.", [](Row r) { return r.item.signature; }},
            {"deposit_index", "Its number in the deposit contract.", [](Row r) { return r.item.index; }},
        });
}

Derivation<BlockSource> withdrawal_requests() {
    using Row = const BlockItem<WithdrawalRequest>&;
    return block_table<WithdrawalRequest>(
        "withdrawal_requests", "Each request to withdraw or exit (EIP-7002), whether or not it took effect.",
        {"request_index"}, [](const BlockSource& source) { return std::span(source.block.requests().withdrawals); },
        {
            {"request_index", "Its position in the block's list.", [](Row r) { return r.index; }},
            {"source_address", "Who asked.", [](Row r) { return r.item.source_address; }},
            {"validator_pubkey", "The validator's key.", [](Row r) { return r.item.validator_pubkey; }},
            {"amount", "In gwei; 0 asks for an exit.", [](Row r) { return unbounded(r.item.amount); }},
        });
}

Derivation<BlockSource> consolidation_requests() {
    using Row = const BlockItem<ConsolidationRequest>&;
    return block_table<ConsolidationRequest>(
        "consolidation_requests", "Each request to merge two validators (EIP-7251), whether or not it took effect.",
        {"request_index"}, [](const BlockSource& source) { return std::span(source.block.requests().consolidations); },
        {
            {"request_index", "Its position in the block's list.", [](Row r) { return r.index; }},
            {"source_address", "Who asked.", [](Row r) { return r.item.source_address; }},
            {"source_pubkey", "The validator that gives its balance.", [](Row r) { return r.item.source_pubkey; }},
            {"target_pubkey", "The one that takes it; the same key asks for compounding.",
             [](Row r) { return r.item.target_pubkey; }},
        });
}

}  // namespace

Derivations<BlockSource> request_tables() {
    return {execution_requests(), deposit_requests(), withdrawal_requests(), consolidation_requests()};
}

}  // namespace chainkeep::consensus
