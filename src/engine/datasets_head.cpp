// The part of Datasets that follows the blocks at the head: keeping up with them, and giving way to a reorg.

#include <algorithm>

#include "base/log.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/catalog.hpp"
#include "engine/datasets.hpp"
#include "monitor/health.hpp"

namespace chainkeep {
namespace {

using consensus::Cadence;
using consensus::Dataset;

constexpr double news_poll_seconds = 0.05;
constexpr double head_retry_seconds = 2;

}  // namespace

void Datasets::note_head(Range recent, Position settled_end) {
    const std::scoped_lock lock(mutex_);
    recent_ = recent;
    settled_end_ = settled_end;
    ++heads_;
    ++commits_;
}

void Datasets::keep_up(const Dataset& dataset, const std::function<bool()>& keep_going, const RetryBudget& budget) {
    const std::atomic<uint64_t>& news = dataset.asks_a_node() ? heads_ : commits_;
    health::Activity activity(Layer::consensus, fmt::format("the head of {}", dataset.info.name));
    double retry_at = 0;
    // An ordinary node lacks some things for every block, and once is enough to say so.
    Position told_until = 0;
    const auto warn = [&](Range gone, const std::string& why) {
        const bool goes_on = told_until > 0 && gone.begin < told_until + longest_wait();
        told_until = gone.end;
        log::write(
            goes_on ? log::Level::debug : log::Level::warning,
            fmt::format("{} is unavailable for {}: {}", dataset.info.name, describe(Layer::consensus, gone), why));
    };
    for (uint64_t seen = 0; keep_going(); sleep_seconds(news_poll_seconds, budget.stop)) {
        const uint64_t now = news;
        if (std::exchange(seen, now) == now && (retry_at == 0 || steady_seconds() < retry_at)) continue;
        retry_at = 0;
        std::unique_lock lock(mutex_);
        const Range recent = recent_;
        const DatasetPlan plan = plan_of(dataset, settled_end_, /*retry_unavailable=*/false);
        lock.unlock();
        activity.begin_pass();
        bool has_failed = false;
        try {
            const DatasetJobs jobs{plan, nodes_, warn};
            confirm_provisional(jobs, budget);
            Work work = work_of(jobs);
            work.workers = 1;
            Progress uncounted;
            backfill(work, plan.due(recent), uncounted, budget);
        } catch (const NotYet& wait) {
            log::debug("{}", wait.what());
            retry_at = steady_seconds() + head_retry_seconds;
        } catch (const GaveUp& error) {
            log::warning("{}: {}; trying again", dataset.info.name, error.what());
            retry_at = steady_seconds() + head_retry_seconds;
            has_failed = true;
        }
        activity.end_pass(/*caught_up=*/!has_failed);
        if (dataset.asks_a_node()) ++commits_;
    }
}

std::vector<Task> Datasets::head_tasks(const std::function<bool()>& keep_going, double retry_seconds) {
    is_following_ = true;
    std::vector<Task> tasks;
    for (const ChosenDataset& chosen : chosen_) {
        // Changes wait for finality, as they need a look at every snapshot.
        if (compares_snapshots(*chosen.dataset) || !is_wanted(*chosen.dataset)) continue;
        tasks.emplace_back(
            [=, this](const std::stop_token& stop) { keep_up(*chosen.dataset, keep_going, {retry_seconds, stop}); });
    }
    return tasks;
}

Range Datasets::hanging_on(const Dataset& dataset, Range blocks) const {
    const uint64_t unit = dataset.unit(spec_);
    return {cell_of(back_from(blocks.begin, dataset.reach(spec_)) + unit - 1, unit).begin,
            std::min(no_end, cell_of(blocks.end - 1, unit).end)};
}

RangeSet Datasets::dependents_of(const LoaderInfo& input, const RangeSet& ranges, const LoaderInfo& loader) const {
    const Dataset& dataset = *dataset_of(loader);
    const bool reads_blocks = dataset.cadence == Cadence::each_epoch && input.is_chain();
    RangeSet found;
    if (!reads_blocks && !std::ranges::contains(dataset.inputs, input.name)) return found;
    for (Range range : ranges.ranges()) {
        // A snapshot is also what the next is compared with.
        if (compares_snapshots(dataset)) range.end = no_end;
        found.add(hanging_on(dataset, range).hull(cells_over(range, dataset.unit(spec_))));
    }
    return found;
}

std::unique_ptr<Claim> Datasets::clear(const Dataset& dataset, Range range, const std::stop_token& stop) const {
    std::unique_ptr<Claim> claim;
    while (!(claim = store_.claim(dataset.info.name, range))) sleep_seconds(news_poll_seconds, stop);
    const auto spans = store_.spans(dataset.info.name, range);
    if (spans.empty()) return claim;
    store_.draft()->commit({.loader = &dataset.info,
                            .replaces = Commit::Replaces::all_rows,
                            .range = range,
                            .basis = completed_within(spans, range)});
    return claim;
}

std::vector<std::unique_ptr<Claim>> Datasets::roll_back(Range changed, const std::stop_token& stop) const {
    std::vector<std::unique_ptr<Claim>> claims;
    const auto checkpoints = store_.checkpoints();
    for (const Dataset* dataset : consensus::all_datasets()) {
        const Range range = hanging_on(*dataset, changed);
        if (checkpoint_of(dataset->info.name, checkpoints) && !range.empty())
            claims.push_back(clear(*dataset, range, stop));
    }
    return claims;
}

void Datasets::confirm_provisional(const DatasetJobs& jobs, const RetryBudget& budget) {
    if (nodes_ == nullptr) return;
    const LoaderInfo& info = jobs.plan.dataset.info;
    const auto replace = [&](Range replaced, const std::function<void()>& commit) {
        // What was derived from the old rows goes first, and is due again.
        std::vector<std::unique_ptr<Claim>> claims;
        for (const Dataset* other : consensus::all_datasets()) {
            if (!store_.checkpoint(other->info.name)) continue;
            for (const Range range : dependents_of(info, RangeSet(replaced), other->info).ranges())
                claims.push_back(clear(*other, range, budget.stop));
        }
        commit();
    };
    std::unique_lock lock(mutex_);
    ProvisionalRows& rows = provisional_[&jobs.plan.dataset];
    lock.unlock();
    for (Retry tries(budget, /*ways=*/3);;) {
        try {
            return rows.confirm(jobs, replace, budget);
        } catch (const StaleBasis& conflict) {
            tries.after_failure(conflict.what());
        }
    }
}

}  // namespace chainkeep
