#include "engine/run/sync.hpp"

#include "base/log.hpp"
#include "engine/datasets.hpp"
#include "engine/follow/reorg.hpp"
#include "engine/history.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/stored_chain.hpp"

namespace chainkeep {
namespace {

/// After a backfill only the small files are worth writing again.
constexpr uint64_t largest_merged_file = 128 << 10;

/// A run of `sync`, which does all that it can before it reports what it could not.
class Sync {
  public:
    Sync(const Pipeline& pipeline, const Bounds& bounds, const RetryBudget& budget)
        : pipeline_(pipeline),
          info_(pipeline.loader.info()),
          unit_(unit_of(info_.layer)),
          bounds_(bounds),
          budget_(budget) {}

    void run(Progress& progress) {
        ChainView view = pipeline_.source->view();
        if (bounds_.finalized_only || !bounds_.has_end()) view = await_finality(*pipeline_.source, view, budget_);
        bounds_.resolve_times(*pipeline_.source, budget_);
        if (bounds_.since) throw GaveUp("the node has no blocks from {} on yet", to_iso(*bounds_.since));
        const Range range{find_start(), find_end(view)};
        const Range blocks = with_margins(range, view);
        if (range.empty()) {
            explain_empty(range);
        } else if (pipeline_.stores_blocks) {
            record_start(pipeline_, blocks, budget_);
        }
        view = catch_up_with_reorgs(pipeline_, bounds_, view, budget_);
        if (!range.empty()) fill(range, blocks, view, progress);
        failures_.add(out_of_reach_);
        failures_.throw_if_any();
    }

  private:
    Position find_start() const {
        if (bounds_.start) return *bounds_.start;
        const auto checkpoint = pipeline_.store.checkpoint(info_.name);
        return checkpoint ? checkpoint->start : pipeline_.source->oldest(0, budget_);
    }

    Position find_end(const ChainView& view) {
        // Without the blocks, nothing could tell a reorg later.
        const Position safe_end =
            std::min(bounds_.safe_end(view), pipeline_.stores_blocks ? no_end : view.settled_end());
        // On a chain without finality, the next run mends what a reorg does to this one's last blocks.
        Position end = std::min(safe_end, view.finalized ? view.settled_end() : view.end());
        if (bounds_.has_end()) end = bounds_.end.value_or(no_end);
        if (!view.why_behind.empty() && (end > safe_end || !bounds_.end)) out_of_reach_.add(view.why_behind);
        if (end > safe_end) {
            end = safe_end;
            const bool held_back = safe_end <= view.head.position;
            out_of_reach_.add(held_back
                                  ? fmt::format("the {}s from {} on are still too near the head", unit_, end)
                                  : fmt::format("the node has no blocks after {} {} yet", unit_, view.head.position));
        }
        if (end > pipeline_.loader.supported().end) {
            end = pipeline_.loader.supported().end;
            out_of_reach_.add(pipeline_.loader.unsupported_reason());
        }
        return end;
    }

    /// An open end needs no margin, as the next run carries on from it.
    Range with_margins(Range range, const ChainView& view) const {
        if (pipeline_.datasets == nullptr || range.empty()) return range;
        const Range needed = pipeline_.datasets->blocks_needed(range);
        const Position end = std::min({needed.end, bounds_.safe_end(view), pipeline_.loader.supported().end});
        return {bounds_.start ? needed.begin : range.begin, bounds_.has_end() ? end : range.end};
    }

    void explain_empty(Range range) {
        if (!out_of_reach_.empty() || bounds_.start == bounds_.end) return;
        if (bounds_.end) {
            out_of_reach_.add(
                fmt::format("this run would start at {} {}, and the end is not after that", unit_, range.begin));
        } else {
            out_of_reach_.add(fmt::format(
                "without --follow or an end, sync stops before {} {}, which is not yet finalized", unit_, range.end));
        }
    }

    void fill(Range range, Range blocks, const ChainView& view, Progress& progress) {
        const bool asked = bounds_.start.has_value();
        const Range settled = range.clip({0, view.settled_end()});
        if (pipeline_.scope.derived) failures_.collect("", [&] { serve_requests(pipeline_, progress, budget_); });
        if (pipeline_.stores_blocks) {
            failures_.collect("", [&] { fill_history(pipeline_, blocks, asked, progress, budget_); });
            if (progress.done > 0) pipeline_.store.compact(info_, settled, largest_merged_file, budget_.stop);
        }
        if (Datasets* datasets = pipeline_.datasets) {
            datasets->prepare(range, last_block_of(range), budget_);
            failures_.collect("", [&] { datasets->fill(range, view.settled_end(), asked, budget_); });
            for (std::string& message : datasets->waiting(range, view.settled_end()))
                bounds_.has_end() ? out_of_reach_.add(std::move(message)) : log::info("{}", message);
            if (datasets->progress.done > 0) datasets->compact(settled, largest_merged_file, budget_.stop);
        }
    }

    std::optional<Link> last_block_of(Range range) const {
        const auto span = pipeline_.store.last_completed(info_.name, Stage::load, range.end);
        if (!span) return std::nullopt;
        const Range last_chunks{back_from(span->range.begin, pipeline_.chunk_size), range.end};
        const auto hashes = stored_hashes(pipeline_.store, info_, last_chunks);
        return hashes.empty() ? std::nullopt : std::optional(Link{hashes.rbegin()->first, hashes.rbegin()->second});
    }

    const Pipeline& pipeline_;
    const LoaderInfo& info_;
    std::string_view unit_;
    Bounds bounds_;
    const RetryBudget& budget_;
    Failures failures_;
    Failures out_of_reach_;
};

}  // namespace

void sync(const Pipeline& pipeline, const Bounds& bounds, Progress& progress, const RetryBudget& budget) {
    Sync(pipeline, bounds, budget).run(progress);
}

void transform(const Pipeline& pipeline, Progress& progress, const std::stop_token& stop) {
    const Goal goal = pipeline.goal(/*retry_unavailable=*/false);
    const RetryBudget budget{.stop = stop};
    const RangeSet due = pipeline.stores_blocks ? due_ranges(pipeline.store, goal, all_positions) : RangeSet();
    Failures failures;
    failures.collect("", [&] { backfill(pipeline.work(goal), due, progress, budget); });
    failures.collect("", [&] { serve_requests(pipeline, progress, budget); });
    if (pipeline.datasets != nullptr)
        failures.collect("", [&] { pipeline.datasets->fill(all_positions, no_end, /*asked=*/false, budget); });
    failures.throw_if_any();
}

void merge_small_files(const Pipeline& pipeline, const std::stop_token& stop) {
    const auto checkpoint = pipeline.store.checkpoint(pipeline.loader.info().name);
    if (!checkpoint || !checkpoint->finalized) return;
    const Range settled{checkpoint->start, *checkpoint->finalized + 1};
    pipeline.store.compact(pipeline.loader.info(), settled, largest_merged_file, stop);
    if (pipeline.datasets != nullptr) pipeline.datasets->compact(settled, largest_merged_file, stop);
}

}  // namespace chainkeep
