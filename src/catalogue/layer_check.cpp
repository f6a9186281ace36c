#include "catalogue/layer_check.hpp"

#include "base/log.hpp"
#include "codec/hex.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/run/stored_chain.hpp"
#include "execution/loader.hpp"

namespace chainkeep {
namespace {

void compare(Layer layer, const SharedBlocks& ours, const SharedBlocks& theirs) {
    for (const auto& [number, hash] : ours) {
        const auto other = theirs.find(number);
        if (other == theirs.end() || other->second == hash) continue;
        const bool ours_are_payloads = layer == Layer::consensus;
        throw BadData(
            "the beacon chain's payload for block {} is {}, and the execution layer's block is {}; are the nodes on "
            "one chain?",
            number, to_hex(ours_are_payloads ? hash : other->second), to_hex(ours_are_payloads ? other->second : hash));
    }
}

void visit_payloads(StoreReader& consensus, Range slots,
                    const std::function<void(Position, const ExecutionBlockId&)>& visit) {
    consensus.scan(
        consensus::blocks_info().table("execution_payloads").select({"block_number", "block_hash"}), slots,
        [&](const StoredRow& row) { visit(row.number("slot"), {row.number("block_number"), row.hash("block_hash")}); });
}

}  // namespace

void LayerCheck::commit_if_agreed(Layer layer, const SharedBlocks& blocks, const std::function<void()>& commit) {
    if (blocks.empty()) return commit();
    // Of two commits at once, the later finds the earlier either listed here or already in the store.
    std::unique_lock lock(mutex_);
    for (const Committing& other : committing_) {
        if (other.layer != layer) compare(layer, blocks, *other.blocks);
    }
    auto listed = committing_.insert(committing_.end(), {layer, &blocks});
    lock.unlock();
    const auto unlist = [this](const auto* entry) {
        const std::scoped_lock again(mutex_);
        committing_.erase(*entry);
    };
    const std::unique_ptr<decltype(listed), decltype(unlist)> guard(&listed, unlist);

    const Layer other = layer == Layer::consensus ? Layer::execution : Layer::consensus;
    try {
        compare(layer, blocks, finalized_in(other, {blocks.begin()->first, blocks.rbegin()->first + 1}));
    } catch (const Unreadable& damage) {
        // Else neither of two damaged layers could be mended first. Mending the other makes the same comparison.
        log::warning("{}", damage.what());
    }
    commit();
}

SharedBlocks LayerCheck::stored(Layer layer, Range range) const {
    if (layer == Layer::execution) return stored_hashes(execution_, execution::blocks_info(), range);
    SharedBlocks hashes;
    visit_payloads(consensus_, range,
                   [&](Position /*slot*/, const ExecutionBlockId& block) { hashes.emplace(block.number, block.hash); });
    return hashes;
}

SharedBlocks LayerCheck::finalized_in(Layer layer, Range numbers) const {
    const auto checkpoint = (layer == Layer::consensus ? consensus_ : execution_).checkpoint("blocks");
    if (!checkpoint || !checkpoint->finalized) return {};
    if (layer == Layer::consensus) return finalized_payloads(numbers, *checkpoint->finalized);
    return stored(layer, numbers.clip({0, *checkpoint->finalized + 1}));
}

/// Payloads are kept by slot. Going down from the top, a block that is n numbers lower is at least n slots lower, so
/// each look leaps to within the few slots that were missed in between.
SharedBlocks LayerCheck::finalized_payloads(Range numbers, Position finalized) const {
    SharedBlocks hashes;
    Position below = finalized + 1;
    while (const auto span = consensus_.last_completed(consensus::blocks_info(), Stage::transform, below)) {
        std::optional<std::pair<Position, uint64_t>> lowest;
        const Range slots = span->range.clip({0, below});
        visit_payloads(consensus_, slots, [&](Position slot, const ExecutionBlockId& block) {
            if (!lowest) lowest = {slot, block.number};
            if (numbers.contains(block.number)) hashes.emplace(block.number, block.hash);
        });
        const bool before_the_merge = !lowest && slots == span->range && span->edges.parent != span->edges.last;
        if (before_the_merge || (lowest && lowest->second <= numbers.begin)) break;
        below = slots.begin;
        if (!lowest || lowest->second <= numbers.end) continue;
        below = std::min(below, lowest->first - std::min(lowest->first, lowest->second - numbers.end));
    }
    return hashes;
}

}  // namespace chainkeep
