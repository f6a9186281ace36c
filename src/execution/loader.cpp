#include "execution/loader.hpp"

#include "execution/tables.hpp"

namespace chainkeep::execution {
namespace {

const auto raw_blocks = [] {
    using Row = const BlockItem<BlockRecord>&;
    return block_table<BlockRecord>(
        "raw_blocks", "The node's replies for each canonical block.", {},
        {
            {"payload", "The `result` for the block with whole transactions, byte for byte.",
             [](Row r) { return Payload{r.item.block_json()}; }},
            {"receipts", "The `result` for its receipts; those fetched one by one are joined in an array.",
             [](Row r) { return Payload{r.item.receipts_json()}; }},
            {"payload_hash", "The 64-bit XXH3 of those two, end to end, in hex.",
             [](Row r) { return payload_hash({r.item.block_json(), r.item.receipts_json()}); }},
            {"verified", "As in `blocks`.", [](Row r) { return !r.block.unverified_reason; }},
            {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
        });
}();

const auto derivations = [] {
    Derivations<Block> all = block_tables();
    all.append_range(log_tables());
    return all;
}();

}  // namespace

const LoaderInfo& blocks_info() {
    static const LoaderInfo info{.name = "blocks",
                                 .layer = Layer::execution,
                                 .version = 1,
                                 .raw = &raw_blocks,
                                 .derived = tables_of(derivations),
                                 .hash_column = "block_hash"};
    return info;
}

BlockRecord::BlockRecord(SharedJson block_json, const Chain& chain)
    : block_json_(std::move(block_json)), block_(block_json_.json, chain) {}

void BlockRecord::add_receipts(SharedJson receipts_json) {
    receipts_json_ = std::move(receipts_json);
    block_.add_receipts(receipts_json_.json);
}

void BlockRecord::add_rows(Batch& batch, const Scope& scope) {
    if (scope.raw) batch.add(raw_blocks, {block_, *this, 0});
    if (!scope.derived) return;
    for (const auto& derivation : derivations) derivation.fill(block_, batch);
}

std::unique_ptr<Record> BlocksLoader::restore(const StoredRow& raw) const {
    auto record = std::make_unique<BlockRecord>(SharedJson(raw.text("payload")), chain_);
    record->add_receipts(SharedJson(raw.text("receipts")));
    // What passed every check when it was fetched must pass them again, on any chain.
    const auto& reason = record->block().unverified_reason;
    if (reason && raw.number("verified") != 0) throw BadData("{}", *reason);
    check_payload_hash(raw, payload_hash({raw.text("payload"), raw.text("receipts")}));
    return record;
}

}  // namespace chainkeep::execution
