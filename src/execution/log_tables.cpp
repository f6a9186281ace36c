#include "execution/tables.hpp"
#include "execution/token_transfer.hpp"

namespace chainkeep::execution {
namespace {

/// The indexes come from position, as no root covers those that a node gives.
struct PlacedLog {
    uint64_t index;
    uint64_t transaction_index;
    const Hash& transaction_hash;
    const Log& log;

    std::optional<Hash> topic(size_t number) const {
        return number < log.topics.size() ? std::optional(log.topics[number]) : std::nullopt;
    }
};

std::vector<PlacedLog> logs_of(const Block& block) {
    std::vector<PlacedLog> all;
    all.reserve(4 * block.receipts.size());
    for (uint64_t tx = 0; tx < block.receipts.size(); ++tx) {
        for (const Log& log : block.receipts[tx].known_logs())
            all.push_back({all.size(), tx, block.transactions[tx].hash, log});
    }
    return all;
}

Derivation<Block> logs() {
    using Row = const BlockItem<PlacedLog>&;
    return derive_from(
        block_table<PlacedLog>(
            "logs", "Each event that a transaction logged.", {"log_index"},
            {
                {"log_index", "Its position in the block.", [](Row r) { return r.item.index; }},
                {"transaction_index", "Its transaction's position in the block.",
                 [](Row r) { return r.item.transaction_index; }},
                {"transaction_hash", "Its transaction.", [](Row r) { return r.item.transaction_hash; }},
                {"address", "The contract that logged it.", [](Row r) { return r.item.log.address; }},
                {"topic0", "Mostly the hash of the event's signature.", [](Row r) { return r.item.topic(0); }},
                {"topic1", "Its first indexed argument.", [](Row r) { return r.item.topic(1); }},
                {"topic2", "Its second.", [](Row r) { return r.item.topic(2); }},
                {"topic3", "Its third.", [](Row r) { return r.item.topic(3); }},
                {"data", "Its other arguments.", [](Row r) { return r.item.log.data; }},
            }),
        logs_of, {"address", "topic0", "topic1", "topic2", "topic3"});
}

struct PlacedTransfer {
    PlacedLog place;
    uint64_t batch_index;
    TokenTransfer transfer;
};

std::vector<PlacedTransfer> transfers_of(const Block& block) {
    std::vector<PlacedTransfer> all;
    all.reserve(2 * block.receipts.size());
    for (const PlacedLog& place : logs_of(block)) {
        uint64_t batch_index = 0;
        for (const TokenTransfer& transfer : token_transfers(place.log))
            all.push_back({place, batch_index++, transfer});
    }
    return all;
}

Derivation<Block> transfers() {
    using Row = const BlockItem<PlacedTransfer>&;
    return derive_from(
        block_table<PlacedTransfer>(
            "token_transfers",
            "Each transfer that a log announces in the layout of ERC-20, 721 or 1155. Any contract may log one.",
            {"log_index", "batch_index"},
            {
                {"log_index", "Its log's position in the block.", [](Row r) { return r.item.place.index; }},
                {"batch_index", "Its position in an ERC-1155 batch; else 0.", [](Row r) { return r.item.batch_index; }},
                {"transaction_index", "Its transaction's position in the block.",
                 [](Row r) { return r.item.place.transaction_index; }},
                {"transaction_hash", "Its transaction.", [](Row r) { return r.item.place.transaction_hash; }},
                {"token_address", "The contract that logged it.", [](Row r) { return *r.item.place.log.address; }},
                {"standard", "`erc20`, `erc721` or `erc1155`.", [](Row r) { return r.item.transfer.standard; }},
                {"operator", "ERC-1155: who made the transfer.",
                 [](Row r) { return r.item.transfer.operator_address; }},
                {"from_address", "The old owner; zeros for a mint.", [](Row r) { return r.item.transfer.from; }},
                {"to_address", "The new owner; zeros for a burn.", [](Row r) { return r.item.transfer.to; }},
                {"token_id", "ERC-721 and 1155: which token.",
                 [](Row r) {
                     return r.item.transfer.token_id.transform([](const Uint256& id) { return Identifier{id}; });
                 }},
                {"amount", "In the token's smallest unit; 1 for ERC-721.",
                 [](Row r) { return r.item.transfer.amount; }},
            }),
        transfers_of, {"token_address", "from_address", "to_address"});
}

}  // namespace

Derivations<Block> log_tables() {
    return {logs(), transfers()};
}

}  // namespace chainkeep::execution
