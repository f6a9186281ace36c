#include "engine/repeated_replies.hpp"

#include "consensus/blocks/loader.hpp"
#include "engine/run/stored_chain.hpp"

namespace chainkeep {

RepeatedReplies::RepeatedReplies(const DatasetPlan& plan, const Job& job, DatasetFetch& fetch)
    : dataset_(plan.dataset), fetch_(fetch) {
    if (dataset_.is_unchanged == nullptr) return;
    known_ = completed(plan.store, consensus::blocks_info().name, Stage::load, job.range);
    if (known_.empty()) return;
    blocks_ = stored_blocks(plan.store, plan.spec, job.range, dataset_.operations);
    if (job.asks_afresh || plan.redo != Redo::nothing || job.range.begin == 0) return;
    plan.store.scan(*dataset_.info.raw, {job.range.begin - 1, job.range.begin}, [&](const StoredRow& row) {
        if (payload_hash({row.text("payload")}) == row.text("payload_hash")) last_reply_ = row.text("payload");
    });
}

bool RepeatedReplies::is_unchanged(const consensus::Subject& subject) const {
    if (last_reply_.empty() || !known_.contains(subject.position)) return false;
    consensus::Subject with_block = subject;
    with_block.blocks = std::ranges::equal_range(blocks_, subject.position, {}, &consensus::BlockFacts::slot);
    return dataset_.is_unchanged(with_block, JsonDocument(last_reply_).root()["data"]);
}

void RepeatedReplies::get(size_t index, const consensus::Subject& subject, const DatasetFetch::Feed& feed) {
    if (known_.empty()) return fetch_.fetch(index, feed);
    if (!is_unchanged(subject)) {
        last_reply_.clear();
        fetch_.fetch(index, [&](std::string_view bytes) { last_reply_ += bytes; });
    }
    feed(last_reply_);
}

}  // namespace chainkeep
