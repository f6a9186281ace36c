#include "engine/history.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

std::string pruned_before(Layer layer, Position oldest) {
    return fmt::format("this node has no blocks before {} {}", unit_of(layer), oldest);
}

/// What only a node could give, and none has kept.
struct Lost {
    RangeSet ranges;
    Position oldest = 0;
};

Lost set_aside_pruned(const Pipeline& pipeline, Goal goal, Range range, Position known_oldest,
                      const RetryBudget& budget) {
    goal.scope.derived = false;
    const RangeSet to_fetch = due_ranges(pipeline.store, goal, range);
    if (to_fetch.empty()) return {};
    const Position oldest = pipeline.source->oldest(std::max(known_oldest, to_fetch.front().begin), budget);
    Lost lost{to_fetch.clip({0, oldest}), oldest};
    for (const Range gone : lost.ranges.ranges()) {
        record_undone(pipeline.store, *goal.loader, Stage::load, gone, Status::unavailable,
                      pruned_before(goal.loader->layer, oldest));
    }
    return lost;
}

}  // namespace

void record_start(const Pipeline& pipeline, Range range, const RetryBudget& budget) {
    const LoaderInfo& info = pipeline.loader.info();
    const auto checkpoint = pipeline.store.checkpoint(info.name);
    if (checkpoint && checkpoint->start <= range.begin) return;
    const Position start = pipeline.source->oldest(range.begin, budget);
    if (start < range.end) return pipeline.store.draft()->commit({.loader = &info, .start = start});
    if (!checkpoint) throw GaveUp("{}", pruned_before(info.layer, start));
}

void fill_history(const Pipeline& pipeline, Range range, bool asked, Progress& progress, const RetryBudget& budget) {
    const Goal goal = pipeline.goal(/*retry_unavailable=*/asked);
    Failures failures;
    Lost lost;
    for (Position known_oldest = 0;;) {
        if (Lost more = set_aside_pruned(pipeline, goal, range, known_oldest, budget); !more.ranges.empty()) {
            lost.ranges.add(more.ranges);
            lost.oldest = more.oldest;
        }
        RangeSet due = due_ranges(pipeline.store, goal, range);
        due.remove(lost.ranges);
        try {
            backfill(pipeline.work(goal), std::move(due), progress, budget);
        } catch (const Unavailable& pruned) {
            // The nodes pruned under us, or the first look met only blocks that have no receipts to lose.
            known_oldest = pruned.position + 1;
            continue;
        } catch (const GaveUp& error) {
            failures.add(error.what());
        }
        break;
    }
    if (!lost.ranges.empty()) {
        const std::string why = pruned_before(goal.loader->layer, lost.oldest);
        asked ? failures.add(why) : log::warning("{}; what the store lacks before that is marked unavailable", why);
    }
    failures.throw_if_any();
}

}  // namespace chainkeep
