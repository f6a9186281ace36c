#include "engine/follow/head.hpp"

#include "base/log.hpp"
#include "engine/plan/ask.hpp"
#include "engine/prune/retention.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/fill.hpp"
#include "engine/run/pruned.hpp"
#include "engine/run/sparse_chain.hpp"
#include "monitor/health.hpp"

namespace chainkeep {
namespace {

using enum health::Activity::Pass;

constexpr double for_ever = std::numeric_limits<double>::infinity();
/// This many positions behind counts as caught up.
constexpr uint64_t near_head = 8;

}  // namespace

Head::Head(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget)
    : indexer_(indexer), bounds_(bounds), retry_seconds_(budget.retry_seconds), reconciler_(indexer) {
    const ChainView view = first_view(budget);
    bounds_.resolve_times(*indexer.source, budget);
    if (bounds_.since) throw GaveUp("the node has no blocks from {} on yet", to_iso(*bounds_.since));

    const auto checkpoint = indexer.store.checkpoint(indexer.chain().name());
    const Position newest = std::min(back_from(bounds_.safe_end(view), 1), view.finalized_position().value_or(no_end));
    start_ = first_asked_ = bounds_.start.value_or(checkpoint ? checkpoint->start : newest);
    if (bounds_.keep) {
        const Position kept =
            std::min({first_within(*indexer.source, *bounds_.keep, budget), newest, indexer.chain().sequential_from()});
        start_ = first_asked_ = std::max(start_, kept);
    }
    if (start_ >= end()) {
        throw GaveUp("this run would start at {} {}, and the end is not after that", unit_of(indexer.store.layer()),
                     start_);
    }
    if (bounds_.start || !checkpoint) start_ = blocks_needed(indexer, {start_, end()}).begin;
    state_.asked = {first_asked_, bounds_.range().end};
    tell_plan(indexer, state_.asked, budget.stop);
    indexer.on_plan({start_, end()});
    record_start(indexer, {start_, end()}, budget);
    record_request(indexer, bounds_, state_.asked, {start_, end()});
    begin_loaders(indexer, state_.asked.clip({0, std::max(first_asked_, view.head.position) + 1}), view.head, budget);
    indexer.on_plan({start_, end()});
}

/// A new store begins at the finalized block, so that is worth a short wait even where it is not needed.
ChainView Head::first_view(const RetryBudget& budget) const {
    Source& source = *indexer_.source;
    try {
        const double seconds = bounds_.finalized_only ? for_ever : std::min(budget.retry_seconds, 1.0);
        return await_finality(source, source.view(), {seconds, budget.stop});
    } catch (const GaveUp&) {
        return source.view();
    }
}

/// Where the stored blocks end: at the end that was asked for, plus any margin that a loader needs.
Position Head::end() const {
    const Range asked{first_asked_, bounds_.range().end};
    return std::min(asked.empty() ? asked.end : blocks_needed(indexer_, asked).end, indexer_.chain().supported().end);
}

/// The end of `range`, if it lacks nothing.
Position Head::first_lacking(Range range) const {
    const RangeSet lacking = Goal(indexer_, indexer_.chain()).lacking(indexer_.store.coverage(), range);
    return lacking.empty() ? range.end : lacking.front().begin;
}

HeadState Head::state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
}

void Head::keep_up(double poll_seconds, const std::stop_token& stop) {
    health::Activity activity(indexer_.store.layer(), "the head");
    const auto watch = indexer_.source->watch();
    std::optional<Retry> trouble;
    while (!state().has_ended) {
        std::string cause;
        try {
            activity.begin_pass();
            const bool more = step({std::min(head_retry_seconds, retry_seconds_), stop});
            trouble.reset();
            activity.end_pass(is_near_head_ ? caught_up : behind);
            if (!more) watch->wait(poll_seconds, stop);
            continue;
        } catch (const Conflict& conflict) {
            cause = conflict.what();
        } catch (const Retryable& error) {
            cause = error.what();
        } catch (const GaveUp& error) {
            cause = error.what();
        }
        activity.end_pass(behind);
        if (!trouble) trouble.emplace(RetryBudget{for_ever, stop}, 1);
        if (job_ && trouble->seconds_spent() >= retry_seconds_ && cause != std::exchange(recorded_cause_, cause))
            Runner(indexer_, Goal(indexer_, indexer_.chain())).record_failure(*job_, cause);
        trouble->after_failure(cause);
    }
}

void Head::announce(const ChainView& view, const std::optional<Span>& top, Position from, Position settled) {
    const std::scoped_lock lock(mutex_);
    state_.asked.end = bounds_.range().end;
    state_.settled_end = view.settled_end();
    state_.has_ended = from >= end();
    state_.frontier = state_.has_ended ? end() : std::min(from, settled);
    if (!std::exchange(state_.has_looked, true)) state_.first_frontier = state_.frontier;
    if (!top) return;
    state_.stored_end = std::min(end(), top->range.end);
    const Edges now{.last = top->edges.last, .carried_out = top->edges.carried_out};
    if (std::exchange(announced_top_, now) != now) ++state_.revision;
}

/// Looks at the head, and commits at most a chunk. True if there may be more to do at once.
bool Head::step(const RetryBudget& budget) {
    job_.reset();
    const ChainView view = indexer_.source->survey(budget);
    bounds_.resolve_times(*indexer_.source, budget);
    const Position target = std::min(end(), bounds_.safe_end(view));
    const auto top = reconciler_.reconcile(view, bounds_.safe_end(view), budget);

    Position from = std::max(start_, top ? top->range.end : 0);
    // Far behind, the head comes first and the rest is history.
    const uint64_t chunk_size = indexer_.store.chunk_size();
    const Position settled = std::min(view.settled_end(), target);
    // Stored blocks that lack a newer contract would else wait for history until they are finalized.
    if (indexer_.chain().info().is_sparse) from = first_lacking({std::max(start_, settled), from});
    const bool leaps = from + chunk_size < settled;
    if (leaps) from = settled - 1;
    is_near_head_ = from + near_head >= target && view.why_behind.empty();
    announce(view, top, from, settled);
    if (!has_earlier_ranges(indexer_, from)) return is_near_head_ = false;

    const Range piece = cell_of(from, chunk_size).clip({from, target});
    const auto claim = piece.empty() ? nullptr : indexer_.store.claim(indexer_.chain().name(), piece);
    if (!claim) return from >= end();
    Runner runner(indexer_, Goal(indexer_, indexer_.chain(), no_end, OnUnavailable::retry));
    job_ = runner.plan(piece);
    if (!job_) return true;
    job_->part_of = {from, leaps ? from : end()};
    job_->fetch() != nullptr ? fetch_blocks(indexer_, *job_, OnConflict::refuse, budget) : runner.run(*job_, budget);
    log::info("stored {}", indexer_.describe(job_->range));
    // The next look tells the other loaders of these blocks.
    return piece.end < target || piece.end == end() || indexer_.chosen.size() > 1;
}

}  // namespace chainkeep
