#include "engine/follow/follow.hpp"

#include <atomic>
#include <limits>

#include <malloc.h>

#include "base/log.hpp"
#include "engine/datasets.hpp"
#include "engine/follow/reorg.hpp"
#include "engine/history.hpp"
#include "engine/pacing.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/writer.hpp"
#include "monitor/health.hpp"

namespace chainkeep {
namespace {

/// At the head, a failure more often means that the chain has moved, so it is soon time to look again.
constexpr double head_retry_seconds = 0.3;
constexpr double for_ever = std::numeric_limits<double>::infinity();
constexpr double history_poll_seconds = 0.2;
constexpr double history_retry_seconds = 10;
constexpr double least_review_seconds = 5;
constexpr double most_review_seconds = 600;
/// This many positions behind counts as caught up.
constexpr uint64_t near_head = 8;
/// Files are merged each time that this many more positions have settled.
constexpr uint64_t compaction_step = 32;
constexpr uint64_t largest_merged_file = 64 << 20;

class Follower {
  public:
    Follower(const Pipeline& pipeline, const Bounds& bounds, const RetryBudget& budget)
        : pipeline_(pipeline), info_(pipeline.loader.info()), bounds_(bounds), retry_seconds_(budget.retry_seconds) {
        const ChainView view = first_view(budget);
        resolve_times(budget);
        if (bounds_.since) throw GaveUp("the node has no blocks from {} on yet", to_iso(*bounds_.since));
        asked_ = bounds_.start.has_value();
        const auto checkpoint = pipeline.store.checkpoint(info_.name);
        const Position newest_safe = std::max<Position>(bounds_.safe_end(view), 1) - 1;
        start_ = bounds_.start.value_or(checkpoint ? checkpoint->start
                                                   : std::min(newest_safe, view.finalized_position().value_or(no_end)));
        first_asked_ = start_;
        if (start_ >= end())
            throw GaveUp("this run would start at {} {}, and the end is not after that", unit_of(info_.layer), start_);
        if (pipeline.datasets != nullptr && (asked_ || !checkpoint))
            start_ = pipeline.datasets->blocks_needed({start_, end()}).begin;
        record_start(pipeline, {start_, end()}, budget);
        if (pipeline.datasets != nullptr)
            pipeline.datasets->prepare(as_asked({start_, std::max(first_asked_, view.head.position) + 1}), view.head,
                                       budget);
    }

    void keep_up(double poll_seconds, const std::stop_token& stop) {
        const auto watch = pipeline_.source->watch();
        std::optional<Retry> trouble;
        while (!reached_end_) {
            std::string cause;
            try {
                head_.begin_pass();
                const bool more = step({std::min(head_retry_seconds, retry_seconds_), stop});
                trouble.reset();
                head_.end_pass(is_near_head_);
                if (!more) watch->wait(poll_seconds, stop);
                continue;
            } catch (const Conflict& conflict) {
                cause = conflict.what();
            } catch (const Retryable& error) {
                cause = error.what();
            } catch (const GaveUp& error) {
                cause = error.what();
            }
            head_.end_pass(/*caught_up=*/false);
            if (!trouble) trouble.emplace(RetryBudget{for_ever, stop}, 1);
            if (job_ && trouble->seconds_spent() >= retry_seconds_ && cause != std::exchange(recorded_cause_, cause))
                record_failure(pipeline_.store, info_, *job_, cause);
            trouble->after_failure(cause);
        }
    }

    /// Fills all below the frontier, and merges the files that the head left there.
    void fill_behind(Progress& progress, const std::stop_token& stop) {
        filled_ = start_;
        Position compacted = start_;
        for (bool last = false; !last; sleep_seconds(last ? 0 : history_poll_seconds, stop)) {
            last = reached_end_;
            const bool has_looked = has_looked_;
            const Position frontier = frontier_;
            try {
                history_.begin_pass();
                fill_up_to(frontier, progress, {retry_seconds_, stop});
                history_.end_pass(/*caught_up=*/has_looked);
            } catch (const GaveUp& error) {
                history_.end_pass(/*caught_up=*/false);
                if (last) throw;
                log::warning("{}; trying again in {} s", error.what(), history_retry_seconds);
                const double retry_at = steady_seconds() + history_retry_seconds;
                while (!reached_end_ && steady_seconds() < retry_at) sleep_seconds(history_poll_seconds, stop);
            }
            const Range settled{compacted, std::min<Position>(frontier, settled_end_)};
            if (settled.size() < compaction_step) continue;
            pipeline_.store.compact(info_, settled, largest_merged_file, stop);
            if (pipeline_.datasets != nullptr) pipeline_.datasets->compact(settled, largest_merged_file, stop);
            compacted = settled.end;
            // Merging takes buffers that the allocator would else keep for good.
            malloc_trim(0);
        }
        if (end() == pipeline_.loader.supported().end && end() < asked_end_)
            throw GaveUp("{}", pipeline_.loader.unsupported_reason());
    }

    bool has_reached_end() const { return reached_end_; }

  private:
    /// A new store begins at the finalized block, so that is worth a short wait even where it is not needed.
    ChainView first_view(const RetryBudget& budget) const {
        Source& source = *pipeline_.source;
        try {
            const double seconds = bounds_.finalized_only ? for_ever : std::min(budget.retry_seconds, 1.0);
            return await_finality(source, source.view(), {seconds, budget.stop});
        } catch (const GaveUp&) {
            return source.view();
        }
    }

    /// Where the stored blocks end: at the end that was asked for, plus any margin that a dataset needs.
    Position end() const {
        Position last = asked_end_;
        if (pipeline_.datasets != nullptr && first_asked_ < last)
            last = pipeline_.datasets->blocks_needed({first_asked_, last}).end;
        return std::min(last, pipeline_.loader.supported().end);
    }

    Range as_asked(Range range) const { return range.clip({first_asked_, asked_end_}); }

    void resolve_times(const RetryBudget& budget) {
        bounds_.resolve_times(*pipeline_.source, budget);
        asked_end_ = bounds_.end.value_or(no_end);
    }

    /// Where the datasets may still have work from, given that they have done all that they could before `position`.
    Position unfinished_before(Position position) const {
        return std::max(start_, position - std::min(position, pipeline_.datasets->longest_wait()));
    }

    /// Gaps may open anywhere, by another's hand, so now and then it starts over from the beginning.
    void fill_up_to(Position frontier, Progress& progress, const RetryBudget& budget) {
        const double started = steady_seconds();
        const bool reviews = started >= next_review_;
        if (reviews) filled_ = start_;
        if (frontier > filled_) fill({filled_, frontier}, progress, budget);
        filled_ = std::max(filled_, frontier);
        if (!reviews) return;
        if (pipeline_.scope.derived) serve_requests(pipeline_, progress, budget);
        const double now = steady_seconds();
        next_review_ = now + seconds_between_looks(now - started, least_review_seconds, most_review_seconds);
    }

    void fill(Range range, Progress& progress, const RetryBudget& budget) {
        const bool asked = std::exchange(asked_, false);
        Failures failures;
        failures.collect("", [&] { fill_history(pipeline_, range, asked, progress, budget); });
        if (pipeline_.datasets != nullptr) {
            failures.collect("", [&] {
                pipeline_.datasets->fill(as_asked({unfinished_before(range.begin), range.end}), settled_end_, asked,
                                         budget);
            });
        }
        failures.throw_if_any();
    }

    /// Looks at the head, and commits at most a chunk. True if there may be more to do at once.
    bool step(const RetryBudget& budget) {
        job_.reset();
        const ChainView view = pipeline_.source->survey(budget);
        resolve_times(budget);
        const Position target = std::min(end(), bounds_.safe_end(view));
        // A longer chain gives a new block to store, whose commit checks the payloads.
        if (view.head.hash != seen_head_ && (target <= seen_target_ || seen_head_ == Hash{}))
            mend_last_payload(pipeline_, view, budget);
        seen_head_ = view.head.hash;
        seen_target_ = target;
        reconcile(pipeline_, view, bounds_.safe_end(view), budget);

        const auto top = pipeline_.store.last_completed(info_.name, Stage::load, no_end);
        Position from = std::max(start_, top ? top->range.end : 0);
        // Far behind, the head comes first and the rest is history.
        const Position settled = std::min(view.settled_end(), target);
        const bool leaps = from + pipeline_.chunk_size < settled;
        if (leaps) from = settled - 1;
        settled_end_ = view.settled_end();
        frontier_ = from >= end() ? end() : std::min(from, settled);
        reached_end_ = from >= end();
        has_looked_ = true;
        is_near_head_ = from + near_head >= target && view.why_behind.empty();
        if (pipeline_.datasets != nullptr && top && std::exchange(announced_top_, top->edges.last) != top->edges.last) {
            pipeline_.datasets->note_head(as_asked({unfinished_before(frontier_), std::min(end(), top->range.end)}),
                                          settled_end_);
        }

        const Range piece = cell_of(from, pipeline_.chunk_size).clip({from, target});
        const auto claim = piece.empty() ? nullptr : pipeline_.store.claim(info_.name, piece);
        if (!claim) return reached_end_;
        job_ = pipeline_.plan(pipeline_.goal(/*retry_unavailable=*/true), piece);
        if (!job_) return true;
        job_->ends_range = leaps || job_->range.end >= end();
        pipeline_.run(*job_, Pipeline::OnConflict::refuse, budget);
        log::info("stored {}", describe(info_.layer, job_->range));
        // The next look tells the datasets of these blocks.
        return piece.end < target || piece.end == end() ||
               (pipeline_.datasets != nullptr && !pipeline_.datasets->empty());
    }

    const Pipeline& pipeline_;
    const LoaderInfo& info_;
    Bounds bounds_;
    double retry_seconds_;
    /// Blocks are stored from `start_`, which is before `first_asked_` where a dataset needs a margin.
    Position start_ = 0;
    Position first_asked_ = 0;
    std::atomic<Position> asked_end_ = no_end;
    bool asked_ = false;
    /// How far history is filled, and when it is looked at again.
    Position filled_ = 0;
    double next_review_ = 0;

    /// What the head was doing, and the last failure of it that the store was told.
    std::optional<Job> job_;
    std::string recorded_cause_;
    Hash announced_top_{};
    Hash seen_head_{};
    Position seen_target_ = 0;
    bool is_near_head_ = false;
    health::Activity head_{info_.layer, "the head"};
    health::Activity history_{info_.layer, "its history"};

    /// The head tells history these.
    std::atomic<Position> frontier_ = 0;
    std::atomic<Position> settled_end_ = 0;
    std::atomic<bool> reached_end_ = false;
    std::atomic<bool> has_looked_ = false;
};

}  // namespace

void follow(const Pipeline& pipeline, const Bounds& bounds, double poll_seconds, Progress& progress,
            const RetryBudget& budget) {
    Follower follower(pipeline, bounds, budget);
    std::vector<Task> tasks;
    if (pipeline.datasets != nullptr)
        tasks = pipeline.datasets->head_tasks([&] { return !follower.has_reached_end(); },
                                              std::min(head_retry_seconds, budget.retry_seconds));
    tasks.emplace_back([&](const std::stop_token& stop) { follower.keep_up(poll_seconds, stop); });
    tasks.emplace_back([&](const std::stop_token& stop) { follower.fill_behind(progress, stop); });
    run_together(tasks, budget.stop);
}

}  // namespace chainkeep
