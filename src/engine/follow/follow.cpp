#include "engine/follow/follow.hpp"

#include <malloc.h>

#include "base/log.hpp"
#include "engine/follow/head.hpp"
#include "engine/prune/retention.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"
#include "engine/run/provisional.hpp"
#include "monitor/health.hpp"

namespace chainkeep {
namespace {

using enum health::Activity::Pass;

/// How often the threads look at what the head has told them, which costs no I/O.
constexpr double recent_poll_seconds = 0.05;
constexpr double history_poll_seconds = 0.2;
constexpr double recent_retry_seconds = 2;
constexpr double history_retry_seconds = 10;
/// Another process may open a gap anywhere, so history is checked this often even when no new block is finalized.
constexpr double review_seconds = 5;
constexpr double seconds_between_packing = 3600;

/// The threads that work behind the head. Each loader has one for its newest rows, so that a slow one holds up no
/// other.
class Follower {
  public:
    Follower(Indexer& indexer, const Head& head, OnUnavailable on_unavailable, double retry_seconds)
        : indexer_(indexer), head_(head), on_unavailable_(on_unavailable), retry_seconds_(retry_seconds) {}

    /// Keeps one loader up with the stored blocks.
    void fill_recent(Chosen& chosen, const std::stop_token& stop) {
        const Loader& loader = chosen.loader;
        const bool is_derived = loader.info().kind() == LoaderKind::derived;
        health::Activity activity(loader.info().layer, fmt::format("the head of {}", loader.name()));
        double retry_at = 0;
        Position told_until = 0;
        for (uint64_t seen = 0; !head_.state().has_ended; sleep_seconds(recent_poll_seconds, stop)) {
            const HeadState state = head_.state();
            const uint64_t news = state.revision + (is_derived ? fetched_passes_.load() : 0);
            if (std::exchange(seen, news) == news && (retry_at == 0 || steady_seconds() < retry_at)) continue;
            Runner runner(indexer_, Goal(indexer_, loader, state.settled_end));
            retry_at =
                fill_recent_once(runner, chosen, state, activity, stop) ? 0 : steady_seconds() + recent_retry_seconds;
            if (!is_derived) ++fetched_passes_;

            // An ordinary node lacks some things for every block, and once is enough to say so.
            const auto [lost, cause] = runner.loss();
            if (lost.empty()) continue;
            const bool goes_on = told_until > 0 && lost.front().begin < told_until + longest_wait();
            told_until = lost.back().end;
            log::write(goes_on ? log::Level::debug : log::Level::warning,
                       fmt::format("{} is unavailable for {}: {}", loader.name(),
                                   describe(loader.info().layer, lost.hull()), cause));
        }
    }

    /// Fills all below the frontier.
    void fill_history(const std::stop_token& stop) {
        health::Activity activity(indexer_.store.layer(), "its history");
        Position filled = 0;
        double next_review = 0;
        for (bool is_last = false; !is_last; sleep_seconds(is_last ? 0 : history_poll_seconds, stop)) {
            const HeadState state = head_.state();
            is_last = state.has_ended;
            const bool has_news = is_last || (state.frontier != filled && has_history_);
            if (!state.has_looked || (!has_news && steady_seconds() < next_review)) continue;
            try {
                activity.begin_pass();
                fill_up_to(state, {retry_seconds_, stop});
                has_history_ = true;
            } catch (const GaveUp& error) {
                if (is_last) throw;
                log::warning("{}; trying again in {} s", error.what(), history_retry_seconds);
                has_history_ = false;
            }
            activity.end_pass(has_history_ ? caught_up : behind);
            filled = state.frontier;
            next_review = steady_seconds() + (has_history_ ? review_seconds : history_retry_seconds);
        }
        pack(Packing::When::now, stop);
        const Position supported_end = indexer_.chain().supported().end;
        if (supported_end < head_.state().asked.end) throw GaveUp("{}", indexer_.chain().unsupported_reason());
    }

    /// Lets the store pack what has come at the head, once an hour or as it gets crowded.
    void pack_now_and_then(const std::stop_token& stop) {
        double next_look = 0;
        double next_packing = steady_seconds() + seconds_between_packing;
        for (Position seen = 0; !head_.state().has_ended; sleep_seconds(history_poll_seconds, stop)) {
            const Position settled_end = head_.state().settled_end;
            if (std::exchange(seen, settled_end) == settled_end && steady_seconds() < next_look) continue;
            const bool is_time = steady_seconds() >= next_packing;
            pack(is_time ? Packing::When::now : Packing::When::if_crowded, stop);
            if (is_time) next_packing = steady_seconds() + seconds_between_packing;
            next_look = steady_seconds() + review_seconds;
            // Merging takes buffers that the allocator would else keep for good.
            malloc_trim(0);
        }
    }

    void drop_what_is_old(const Bounds& bounds, const std::stop_token& stop) {
        Retention retention(indexer_, bounds);
        for (Position seen = 0; !head_.state().has_ended; sleep_seconds(history_poll_seconds, stop)) {
            const Position settled_end = head_.state().settled_end;
            if (std::exchange(seen, settled_end) != settled_end) retention.enforce(settled_end, {retry_seconds_, stop});
        }
    }

  private:
    /// The most positions after its own that any loader has to wait for.
    uint64_t longest_wait() const { return 3 * indexer_.chain().epoch_size(); }

    /// False if it is to be tried again.
    bool fill_recent_once(Runner& runner, Chosen& chosen, const HeadState& state, health::Activity& activity,
                          const std::stop_token& stop) {
        const RetryBudget budget{std::min(head_retry_seconds, retry_seconds_), stop};
        const Range recent = state.asked.clip({back_from(state.frontier, longest_wait()), state.stored_end});
        activity.begin_pass();
        try {
            confirm_provisional(runner, chosen, budget);
            Progress uncounted;
            backfill(runner, runner.goal.due(indexer_.store.coverage(), recent), {.progress = uncounted}, budget);
            activity.end_pass(caught_up);
            return true;
        } catch (const NotYet& wait) {
            log::debug("{}", wait.what());
            activity.end_pass(caught_up);
        } catch (const GaveUp& error) {
            log::warning("{}: {}; trying again", chosen.loader.name(), error.what());
            activity.end_pass(behind);
        }
        return false;
    }

    void fill_up_to(const HeadState& state, const RetryBudget& budget) {
        Failures failures;
        if (const Range range{head_.start(), state.frontier}; !range.empty()) {
            const OnUnavailable on_unavailable = std::exchange(on_unavailable_, OnUnavailable::skip);
            failures.collect([&] { fill_chain(indexer_, {range, state.settled_end, on_unavailable}, budget); });
            failures.collect(
                [&] { fill_others(indexer_, {range.clip(state.asked), state.settled_end, on_unavailable}, budget); });
        }
        if (indexer_.scope.derived) failures.collect([&] { serve_requests(indexer_, budget); });
        failures.throw_if_any();
    }

    /// History packs its own rows for as long as it is being filled.
    void pack(Packing::When when, const std::stop_token& stop) const {
        const HeadState state = head_.state();
        const Range settled{has_history_ ? 0 : state.first_frontier, std::min(state.frontier, state.settled_end)};
        for (const Chosen& chosen : indexer_.chosen)
            indexer_.store.pack(chosen.loader.info(), settled, {Packing::Rows::head, when}, stop);
    }

    Indexer& indexer_;
    const Head& head_;
    OnUnavailable on_unavailable_;
    double retry_seconds_;
    /// The last pass over history has left nothing undone.
    std::atomic<bool> has_history_ = false;
    /// It tells the derived loaders that their inputs may have grown.
    std::atomic<uint64_t> fetched_passes_ = 0;
};

}  // namespace

void follow(Indexer& indexer, const Bounds& bounds, double poll_seconds, const RetryBudget& budget) {
    indexer.is_following = true;
    Head head(indexer, bounds, budget);

    Follower follower(indexer, head, bounds.has_start() ? OnUnavailable::retry : OnUnavailable::skip,
                      budget.retry_seconds);
    std::vector<Task> tasks{std::bind_front(&Head::keep_up, &head, poll_seconds),
                            std::bind_front(&Follower::fill_history, &follower),
                            std::bind_front(&Follower::pack_now_and_then, &follower)};
    if (bounds.keep || bounds.keep_raw)
        tasks.emplace_back(std::bind_front(&Follower::drop_what_is_old, &follower, bounds));
    for (Chosen& chosen : indexer.others()) {
        // A loader that looks back is left to history, as each of its rows may need a look at a whole snapshot.
        if (!chosen.loader.looks_back())
            tasks.emplace_back(std::bind_front(&Follower::fill_recent, &follower, std::ref(chosen)));
    }
    run_together(tasks, budget.stop);
}

}  // namespace chainkeep
