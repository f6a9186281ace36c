#include "engine/stored_chain.hpp"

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

std::vector<consensus::BlockFacts> stored_blocks(Store& store, const consensus::ChainSpec& spec, Range range) {
    const LoaderInfo& info = consensus::blocks_info();
    // Read first, so that a block that is derived meanwhile is found one way or the other.
    RangeSet only_loaded(range);
    store.visit_spans(info.name, range, [&](const Span& span) {
        if (span.completed(Stage::transform)) only_loaded.remove(span.range);
    });
    std::map<Position, consensus::BlockFacts> blocks;
    store.scan(info.table("blocks").select({"block_root", "parent_root", "body_root", "proposer_index"}), range,
               [&](const StoredRow& row) {
                   blocks[row.number("slot")] = {row.number("slot"), row.hash("block_root"), row.hash("parent_root"),
                                                 row.hash("body_root"), row.number("proposer_index")};
               });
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
