#include "engine/datasets.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "consensus/datasets/all.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/failures.hpp"
#include "engine/snapshot_changes.hpp"

namespace chainkeep {
namespace {

using consensus::Cadence;
using consensus::Dataset;

/// Gathers what no node has kept, from any thread.
class Losses {
  public:
    void add(Range gone, const std::string& why) {
        const std::scoped_lock lock(mutex_);
        lost_.add(gone);
        cause_ = why;
    }

    std::optional<std::string> message(const LoaderInfo& loader) const {
        if (lost_.empty()) return std::nullopt;
        return fmt::format("{} is unavailable for {} of {}: {}", loader.name, lost_.size(),
                           describe(Layer::consensus, lost_.hull()), cause_);
    }

  private:
    std::mutex mutex_;
    RangeSet lost_;
    std::string cause_;
};

/// The part of a run's scope that applies to a dataset.
Scope scope_of(const Dataset& dataset, const Scope& scope) {
    return {.raw = scope.raw && dataset.asks_a_node(),
            .derived = scope.derived,
            .snapshots = dataset.cadence == Cadence::snapshots ? scope.snapshots : Snapshots(),
            .validators = dataset.narrows ? scope.validators : ""};
}

}  // namespace

bool Datasets::compares_snapshots(const Dataset& dataset) {
    return &dataset == &consensus::validator_changes();
}

DatasetPlan Datasets::plan_of(const Dataset& dataset, Position settled_end, bool retry_unavailable) const {
    return {dataset,           spec_,      store_, filters_, scope_of(dataset, scope_), nodes_ != nullptr,
            retry_unavailable, settled_end};
}

/// About a chunk, in whole units; but most chunks have no daily snapshot, and are not worth a commit each.
uint64_t Datasets::piece_size(const Dataset& dataset, Snapshots snapshots) const {
    const uint64_t unit = dataset.unit(spec_);
    const bool is_sparse = dataset.cadence == Cadence::snapshots && snapshots == Snapshots{.daily = true};
    return is_sparse ? spec_.slots_a_day() + 1 : std::max(unit, store_.chunk_size() / unit * unit);
}

std::optional<std::string> Datasets::why_not_served(const Dataset& dataset, const Link& newest,
                                                    const RetryBudget& budget) const {
    const DatasetPlan plan = plan_of(dataset, no_end, /*retry_unavailable=*/false);
    const auto ask = [&](double seconds) -> std::optional<std::string> {
        try {
            return DatasetJobs{plan, nodes_}.probe(newest, {std::min(budget.retry_seconds, seconds), budget.stop});
        } catch (const GaveUp& error) {
            return error.what();
        } catch (const Retryable& error) {
            return error.what();
        }
    };
    if (!ask(1)) return std::nullopt;
    // An outage says nothing of this loader, so it is waited out.
    nodes_->survey(budget);
    constexpr double longer_than_a_hiccup = 10;
    auto why = ask(longer_than_a_hiccup);
    if (why) nodes_->survey(budget);
    return why;
}

void Datasets::prepare(Range range, const std::optional<Link>& newest, const RetryBudget& budget) {
    std::vector<std::string_view> left_out;
    std::erase_if(chosen_, [&](const ChosenDataset& chosen) {
        const Dataset& dataset = *chosen.dataset;
        if (chosen.named || !newest) return false;
        if (!dataset.asks_a_node()) return std::ranges::find_first_of(dataset.inputs, left_out) != dataset.inputs.end();
        if (plan_of(dataset, no_end, /*retry_unavailable=*/false).lacking(range).empty()) return false;
        const auto why = why_not_served(dataset, *newest, budget);
        if (!why) return false;
        log::info("leaving out {}, which the node cannot serve: {}", dataset.info.name, *why);
        left_out.push_back(dataset.info.name);
        return true;
    });
    const auto checkpoints = store_.checkpoints();
    for (const ChosenDataset& chosen : chosen_) {
        const LoaderInfo& info = chosen.dataset->info;
        const DatasetPlan plan = plan_of(*chosen.dataset, nodes_->view().settled_end(), /*retry_unavailable=*/false);
        const Range own = plan.units_of(range);
        if (!own.empty() && !checkpoint_of(info.name, checkpoints))
            store_.draft()->commit({.loader = &info, .start = own.begin, .finalized = finalized_mark(plan)});
    }
}

Work Datasets::work_of(const DatasetJobs& jobs) const {
    return {store_,
            jobs.plan.dataset.info,
            workers_,
            piece_size(jobs.plan.dataset, jobs.plan.scope.snapshots),
            [&](Range piece) { return jobs.plan.next_job(piece); },
            [&](const Job& job, const RetryBudget& budget) { return jobs.run(job, budget); }};
}

void Datasets::with_work(const Dataset& dataset, const Scope& scope, Redo redo, Position settled_end,
                         const std::function<void(const Work&)>& use) const {
    if (compares_snapshots(dataset))
        return use(SnapshotChanges(store_, spec_, filters_, redo).work(spec_.slots_a_day()));
    BeaconNodes* nodes = redo == Redo::derived ? nullptr : nodes_;
    const DatasetPlan plan{dataset,           spec_,       store_, filters_, scope_of(dataset, scope), nodes != nullptr,
                           redo == Redo::all, settled_end, redo};
    Losses losses;
    const DatasetJobs jobs{plan, nodes, std::bind_front(&Losses::add, &losses)};
    use(work_of(jobs));
    const auto message = losses.message(dataset.info);
    if (message && redo == Redo::all) throw GaveUp("{}", *message);
    if (message) log::warning("{}", *message);
}

void Datasets::fill_changes(const RetryBudget& budget) const {
    const SnapshotChanges changes(store_, spec_, filters_, Redo::nothing);
    if (changes.due().empty()) return;
    const Work work = changes.work(spec_.slots_a_day());
    store_.draft()->commit({.loader = &work.loader, .start = changes.start()});
    Progress uncounted;
    backfill(work, changes.due(), uncounted, budget);
}

/// Nodes prune from the oldest on, so a bisection saves asking for each. What it leaves, the jobs find one by one.
void Datasets::set_aside_pruned(const DatasetJobs& jobs, RangeSet& due, const RetryBudget& budget) const {
    const uint64_t size = piece_size(jobs.plan.dataset, jobs.plan.scope.snapshots);
    const auto lack_at = [&](uint64_t piece) {
        return jobs.probe(Range{std::max(piece * size, due.front().begin), (piece + 1) * size}, budget);
    };
    Range pieces{due.front().begin / size, due.back().end / size};
    if (pieces.size() < 3) return;
    const auto why = lack_at(pieces.begin);
    if (!why) return;
    // The last piece that starts without a reply may have some further on, so it stays.
    while (pieces.size() > 1) {
        const uint64_t middle = pieces.begin + pieces.size() / 2;
        (lack_at(middle) ? pieces.begin : pieces.end) = middle;
    }
    // What is loaded needs no node.
    DatasetPlan loading = jobs.plan;
    loading.scope.derived = false;
    for (const Range pruned : loading.due({due.front().begin, pieces.begin * size}).ranges()) {
        jobs.mark_unavailable(pruned, *why);
        due.remove(pruned);
    }
}

std::optional<std::string> Datasets::fill_one(const ChosenDataset& chosen, Range range, Position settled_end,
                                              bool asked, const RetryBudget& budget) {
    const DatasetPlan plan = plan_of(*chosen.dataset, settled_end, asked);
    const LoaderInfo& info = chosen.dataset->info;
    Losses losses;
    const DatasetJobs jobs{plan, nodes_, std::bind_front(&Losses::add, &losses)};
    confirm_provisional(jobs, budget);
    RangeSet due = plan.due(range);
    if (due.empty()) return std::nullopt;
    // It begins where it can: a derived one, not before its inputs do.
    const RangeSet reachable = chosen.dataset->asks_a_node() ? due : plan.possible(plan.units_of(range));
    if (!reachable.empty()) store_.draft()->commit({.loader = &info, .start = reachable.front().begin});

    if (nodes_ != nullptr && chosen.dataset->asks_a_node()) set_aside_pruned(jobs, due, budget);
    try {
        backfill(work_of(jobs), std::move(due), progress, budget);
    } catch (const NotYet&) {
        if (!is_following_) throw;
    }
    auto message = losses.message(info);
    if (!message) return std::nullopt;
    if (chosen.named && (asked || !store_.last_completed(info.name, Stage::load, no_end))) return message;
    log::warning("{}", *message);
    return std::nullopt;
}

void Datasets::fill(Range range, Position settled_end, bool asked, const RetryBudget& budget) {
    Failures failures;
    for (const ChosenDataset& chosen : chosen_) {
        if (!is_wanted(*chosen.dataset)) continue;
        failures.collect(chosen.dataset->info.name, [&] {
            if (compares_snapshots(*chosen.dataset)) return fill_changes(budget);
            if (auto shortfall = fill_one(chosen, range, settled_end, asked, budget))
                failures.add(std::move(*shortfall));
        });
    }
    failures.throw_if_any();
}

std::vector<std::string> Datasets::waiting(Range range, Position settled_end) const {
    const auto top = store_.last_completed("blocks", Stage::load, no_end);
    std::vector<std::string> messages;
    for (const ChosenDataset& chosen : chosen_) {
        if (compares_snapshots(*chosen.dataset) || !is_wanted(*chosen.dataset)) continue;
        const DatasetPlan plan = plan_of(*chosen.dataset, settled_end, /*retry_unavailable=*/false);
        // Further back, what is lacking has lost its inputs, and that is told of them.
        const Position known_end = std::max(top ? top->range.end : 0, chosen.dataset->asks_a_node() ? settled_end : 0);
        const Position last_open =
            known_end - std::min(known_end, std::max(chosen.dataset->reach(spec_), chosen.dataset->unit(spec_) - 1));
        RangeSet left = plan.lacking(range).clip({cell_of(last_open, chosen.dataset->unit(spec_)).begin, no_end});
        if (!left.empty()) left.remove(plan.possible(left.hull()));
        if (left.empty()) continue;
        messages.push_back(fmt::format("{} is left pending for {}, until the store has the blocks that those depend on",
                                       chosen.dataset->info.name, describe(Layer::consensus, left.hull())));
    }
    return messages;
}

Range Datasets::blocks_needed(Range range) const {
    Range needed = range;
    for (const ChosenDataset& chosen : chosen_) {
        const Dataset& dataset = *chosen.dataset;
        const Range units = plan_of(dataset, no_end, /*retry_unavailable=*/false).units_of(range);
        if (units.empty() || !std::ranges::contains(dataset.inputs, "blocks")) continue;
        const Position last = units.end - dataset.unit(spec_);
        needed = needed.hull({units.begin, std::min(no_end, std::max(units.end, last + dataset.reach(spec_) + 1))});
    }
    return needed;
}

void Datasets::compact(Range range, uint64_t largest_piece, const std::stop_token& stop) const {
    for (const ChosenDataset& chosen : chosen_) store_.compact(chosen.dataset->info, range, largest_piece, stop);
}

}  // namespace chainkeep
