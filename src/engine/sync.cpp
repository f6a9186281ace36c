#include "engine/sync.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "engine/backfill.hpp"
#include "engine/writer.hpp"

namespace chainkeep {
namespace {

/// A run of `sync`, which does all that it can before it reports what it could not.
class Sync {
  public:
    Sync(const Pipeline& pipeline, Bounds bounds, std::stop_token stop)
        : pipeline_(pipeline),
          info_(pipeline.loader.info()),
          unit_(unit_of(info_.layer)),
          bounds_(bounds),
          goal_(pipeline.goal(/*retry_unavailable=*/bounds.start.has_value())),
          stop_(std::move(stop)) {}

    void run(uint32_t workers, Progress& progress) {
        const ChainView view = pipeline_.source->survey(stop_);
        const Range range{find_start(), find_end(view)};
        if (bounds_.start && !bounds_.end && range.empty() && shortfalls_.empty()) {
            shortfalls_.push_back(fmt::format("the node has finalized only up to {} {}", unit_, range.end - 1));
        } else if (bounds_.end && range.begin >= *bounds_.end) {
            shortfalls_.push_back(
                fmt::format("{} {} is where this run would start, and the end is not after that", unit_, range.begin));
        }
        if (!range.empty()) {
            RangeSet due = due_ranges(pipeline_.store, goal_, range);
            set_aside_pruned(range, due, view);
            try {
                backfill(pipeline_, goal_, std::move(due), workers, progress, stop_);
            } catch (const GaveUp& error) {
                shortfalls_.insert(shortfalls_.begin(), error.what());
            }
        }
        if (!shortfalls_.empty()) throw GaveUp("{}", fmt::join(shortfalls_, "; "));
    }

  private:
    Position find_start() const {
        if (bounds_.start) return *bounds_.start;
        const auto checkpoint = pipeline_.store.checkpoint(info_.name);
        return checkpoint ? checkpoint->start : pipeline_.source->oldest(0, stop_);
    }

    Position find_end(const ChainView& view) {
        if (!bounds_.end && !view.finalized) throw Error("the node reports no finalized block; give --end-{}", unit_);
        Position end = bounds_.end ? *bounds_.end : view.finalized->position + 1;
        if (end > view.head.position + 1) {
            end = view.head.position + 1;
            shortfalls_.push_back(fmt::format("the node has no blocks after {} {} yet", unit_, view.head.position));
        }
        if (end > pipeline_.loader.supported().end) {
            end = pipeline_.loader.supported().end;
            shortfalls_.push_back(pipeline_.loader.unsupported_reason());
        }
        return end;
    }

    /// Records where the store begins, and takes out of `due` what only a node could give and none has kept.
    void set_aside_pruned(Range range, RangeSet& due, const ChainView& view) {
        Goal load_only = goal_;
        load_only.scope.derived = false;
        const RangeSet to_fetch = due_ranges(pipeline_.store, load_only, range);
        RangeSet pruned;
        Position oldest = 0;
        if (!to_fetch.empty()) {
            oldest = pipeline_.source->oldest(to_fetch.front().begin, stop_);
            pruned = to_fetch.clip({0, oldest});
        }
        const std::string why = fmt::format("this node has no blocks before {} {}", unit_, oldest);

        // A start that the node cannot serve must not hold the checkpoint back for good.
        RangeSet servable(range);
        servable.remove(pruned);
        if (servable.empty() && !pipeline_.store.checkpoint(info_.name)) throw GaveUp("{}", why);
        pipeline_.store.draft()->commit(
            {.loader = &info_,
             .start = servable.empty() ? std::nullopt : std::optional(servable.front().begin),
             .finalized = view.finalized_position()});
        if (pruned.empty()) return;

        due.remove(pruned);
        for (const Range gone : pruned.ranges()) {
            record_undone(pipeline_.store, info_, Stage::load, gone, Status::unavailable, why, pipeline_.chunk_size);
        }
        bounds_.start ? shortfalls_.push_back(why)
                      : log::warning("{}; what the store lacks before that is marked unavailable", why);
    }

    const Pipeline& pipeline_;
    const LoaderInfo& info_;
    std::string_view unit_;
    Bounds bounds_;
    Goal goal_;
    std::stop_token stop_;
    std::vector<std::string> shortfalls_;
};

}  // namespace

void sync(const Pipeline& pipeline, Bounds bounds, uint32_t workers, Progress& progress, const std::stop_token& stop) {
    Sync(pipeline, bounds, stop).run(workers, progress);
}

void transform(const Pipeline& pipeline, uint32_t workers, Progress& progress, const std::stop_token& stop) {
    const Goal goal = pipeline.goal(/*retry_unavailable=*/false);
    backfill(pipeline, goal, due_ranges(pipeline.store, goal, all_positions), workers, progress, stop);
}

}  // namespace chainkeep
