#include "consensus/stored_blocks.hpp"

#include <ranges>

#include "consensus/blocks/loader.hpp"

namespace chainkeep::consensus {

std::vector<BlockFacts> stored_blocks(const StoredInputs& stored, const ChainSpec& spec, Range range,
                                      std::span<const std::string_view> operations) {
    const LoaderInfo& info = blocks_info();
    // The coverage is older than the rows, so a block that is derived meanwhile is found one way or the other.
    RangeSet only_loaded(range);
    only_loaded.remove(stored.coverage.completed(info.name, Stage::transform));

    std::map<Position, BlockFacts> blocks;
    const Table columns = info.table("blocks").select({"block_root", "parent_root", "body_root", "proposer_index",
                                                       "sync_aggregate_participation", "execution_requests_count"});
    stored.scan(columns, range, [&](const StoredRow& row) {
        BlockFacts& block = blocks[row.number("slot")];
        block = {row.number("slot"), row.hash("block_root"), row.hash("parent_root"), row.hash("body_root"),
                 row.number("proposer_index")};
        block.contents = {row.number("sync_aggregate_participation"), row.number("execution_requests_count")};
    });
    for (const std::string_view table : operations) {
        stored.scan(info.table(table).select({}), range, [&](const StoredRow& row) {
            if (const auto block = blocks.find(row.number("slot")); block != blocks.end())
                block->second.contents->operations.insert(table);
        });
    }
    stored.scan(info.table("blob_commitments").select({"commitment"}), range, [&](const StoredRow& row) {
        if (const auto block = blocks.find(row.number("slot")); block != blocks.end())
            block->second.commitments.push_back(from_hex<48>(row.text("commitment")));
    });
    for (const Range part : only_loaded.ranges()) {
        stored.scan(*info.raw, part, [&](const StoredRow& row) {
            const auto record = restore_block(row, spec);
            blocks[row.number("slot")] = facts_of(record->block());
        });
    }
    return blocks | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace chainkeep::consensus
