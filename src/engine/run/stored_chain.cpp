#include "engine/run/stored_chain.hpp"

#include <ranges>

#include "consensus/blocks/loader.hpp"

namespace chainkeep {

std::map<Position, Hash> stored_hashes(Store& store, const LoaderInfo& loader, Range range) {
    std::map<Position, Hash> hashes;
    for (const Table* table : {loader.raw, loader.derived.front()}) {
        store.scan(table->select({loader.hash_column}), range, [&](const StoredRow& row) {
            hashes.emplace(row.number(table->columns.front().name), row.hash(loader.hash_column));
        });
    }
    return hashes;
}

RangeSet completed(Store& store, std::string_view loader, Stage stage, Range range) {
    RangeSet ranges;
    store.visit_spans(loader, range, [&](const Span& span) {
        if (span.completed(stage)) ranges.add(span.range);
    });
    return ranges;
}

std::vector<consensus::BlockFacts> stored_blocks(Store& store, const consensus::ChainSpec& spec, Range range,
                                                 std::span<const std::string_view> operations) {
    const LoaderInfo& info = consensus::blocks_info();
    // Read first, so that a block that is derived meanwhile is found one way or the other.
    RangeSet only_loaded(range);
    only_loaded.remove(completed(store, info.name, Stage::transform, range));
    std::map<Position, consensus::BlockFacts> blocks;
    const Table columns = info.table("blocks").select({"block_root", "parent_root", "body_root", "proposer_index",
                                                       "sync_aggregate_participation", "execution_requests_count"});
    store.scan(columns, range, [&](const StoredRow& row) {
        consensus::BlockFacts& block = blocks[row.number("slot")];
        block = {row.number("slot"), row.hash("block_root"), row.hash("parent_root"), row.hash("body_root"),
                 row.number("proposer_index")};
        block.contents = {row.number("sync_aggregate_participation"), row.number("execution_requests_count")};
    });
    for (const std::string_view table : operations) {
        store.scan(info.table(table).select({}), range, [&](const StoredRow& row) {
            if (const auto block = blocks.find(row.number("slot")); block != blocks.end())
                block->second.contents->operations.insert(table);
        });
    }
    store.scan(info.table("blob_commitments").select({"commitment"}), range, [&](const StoredRow& row) {
        if (const auto block = blocks.find(row.number("slot")); block != blocks.end())
            block->second.commitments.push_back(from_hex<48>(row.text("commitment")));
    });
    for (const Range part : only_loaded.ranges()) {
        store.scan(*info.raw, part, [&](const StoredRow& row) {
            const auto record = consensus::BlocksLoader(spec).restore(row);
            blocks[row.number("slot")] = facts_of(static_cast<const consensus::BlockRecord&>(*record).block());
        });
    }
    return blocks | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace chainkeep
