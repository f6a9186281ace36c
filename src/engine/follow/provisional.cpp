#include "engine/follow/provisional.hpp"

#include "base/log.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/repair/row_digests.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/subjects.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {
namespace {

/// The subjects before this are old enough to be asked for again, once the chain has reached `chain_end`.
Position ripe_end(const DatasetPlan& plan, Position chain_end) {
    const uint64_t delay = std::max<uint64_t>(4, plan.spec.slots_per_epoch() / 2);
    return back_from(chain_end, delay + plan.dataset.reach(plan.spec));
}

/// A run confirms what is ripe before it stores more, so the last stored subject tells how far earlier runs have come.
Position confirmed_end(const DatasetPlan& plan) {
    const auto top = plan.store.last_completed(plan.dataset.info.name, Stage::load, no_end);
    if (!top) return 0;
    return ripe_end(plan, top->range.end - plan.dataset.unit(plan.spec) + plan.dataset.reach(plan.spec) + 1);
}

RangeSet recently_replaced(Store& store) {
    // Far more than there are between two finalized blocks.
    constexpr size_t most_reorgs = 64;
    const StateTables& tables = state_tables(store.layer());
    const Rows reorgs = store.search(tables.reorgs, {.descending = true, .limit = most_reorgs}).rows;
    const Cells& firsts = reorgs.columns[tables.reorgs.index_of(tables.start_column)];
    const Cells& lasts = reorgs.columns[tables.reorgs.index_of(tables.end_column)];
    RangeSet replaced;
    for (size_t row = 0; row < reorgs.count; ++row)
        replaced.add({firsts.number<Position>(row), lasts.number<Position>(row) + 1});
    return replaced;
}

/// The stored subjects of `range` that depend on an empty or a replaced slot.
std::vector<Position> provisional_subjects(const DatasetPlan& plan, Range range) {
    if (range.empty()) return {};
    const uint64_t reach = plan.dataset.reach(plan.spec);
    std::vector<Span> spans = plan.store.spans(plan.dataset.info.name, range);
    std::erase_if(spans, [](const Span& span) { return !span.completed(Stage::load); });
    if (spans.empty()) return {};

    const LoaderInfo& blocks = consensus::blocks_info();
    const Range slots{back_from(range.begin, 1), spans.back().range.end + reach};
    RangeSet doubtful = completed(plan.store, blocks.name, Stage::load, slots).clip(slots);
    for (const auto& [slot, root] : stored_hashes(plan.store, blocks, slots)) doubtful.remove({slot, slot + 1});
    doubtful.add(recently_replaced(plan.store));

    std::vector<Position> found;
    for (const Span& span : spans) {
        const Range part = plan.units_of(span.range.clip(range));
        if (doubtful.clip({back_from(part.begin, 1), part.end + reach}).empty()) continue;
        for (const consensus::Subject& subject : Subjects(plan, part, span.scope).list) {
            const Position position = subject.position;
            if (span.range.clip(range).contains(position) &&
                !doubtful.clip({back_from(position, 1), position + reach + 1}).empty())
                found.push_back(position);
        }
    }
    return found;
}

/// Fetches again the stored run that `range` starts with, as widely as it was fetched.
std::optional<Job> job_for(const DatasetPlan& plan, Range range) {
    const std::vector<Span> spans = completed_within(plan.store.spans(plan.dataset.info.name, range), range);
    std::optional<Job> job;
    for (const Span& span : spans) {
        if (span.stage != Stage::load) continue;
        if (!job && span.range.contains(range.begin))
            job = {.from = Job::From::node, .range = span.range.clip(range), .scope = span.scope, .asks_afresh = true};
        if (job && span.range.begin == job->range.end && span.scope == job->scope)
            job->range.end = std::min(span.range.end, range.end);
    }
    if (!job) return job;
    job->basis = completed_within(spans, job->range);
    job->scope = widened(job->scope, job->basis);
    return job;
}

/// Commits the rows only if they differ from the stored ones, so that the log of changes has no false entry.
class IfDifferent : public Draft {
  public:
    IfDifferent(Store& store, const LoaderInfo& loader, const Job& job, const ProvisionalRows::Replace& replace)
        : store_(store), loader_(loader), job_(job), replace_(replace), draft_(store.draft()), fetched_(loader) {}

    void add(const Rows& rows) override {
        fetched_.add(rows);
        draft_->add(rows);
    }

    void commit(const Commit& commit) override {
        RowDigests stored(loader_);
        differs =
            std::ranges::any_of(job_.scope.derived ? loader_.derived : Tables{loader_.raw}, [&](const Table* table) {
                stored.add_stored(store_, *table, job_.range);
                return !stored.differences(*table, fetched_).empty();
            });
        if (differs) replace_(job_.range, [&] { draft_->commit(commit); });
    }

    bool differs = false;

  private:
    Store& store_;
    const LoaderInfo& loader_;
    const Job& job_;
    const ProvisionalRows::Replace& replace_;
    std::unique_ptr<Draft> draft_;
    RowDigests fetched_;
};

/// True if the rows have changed.
bool ask_again(const DatasetJobs& jobs, Range range, const ProvisionalRows::Replace& replace,
               const RetryBudget& budget) {
    const LoaderInfo& info = jobs.plan.dataset.info;
    auto job = job_for(jobs.plan, range);
    if (!job) return false;
    IfDifferent draft(jobs.plan.store, info, *job, replace);
    job->audit = &draft;
    try {
        jobs.run(*job, budget);
    } catch (const consensus::NotKept& lack) {
        log::info("{} for slot {} stays as it was first told: {}", info.name, range.begin, lack.what());
    }
    if (draft.differs) log::info("the node now gives other {} for {}", info.name, describe(info.layer, job->range));
    return draft.differs;
}

}  // namespace

std::optional<Position> finalized_mark(const DatasetPlan& plan) {
    const Position end = back_from(plan.settled_end, plan.dataset.reach(plan.spec));
    return plan.dataset.needs_state && plan.dataset.asks_a_node() ? std::optional(back_from(end, 1)) : std::nullopt;
}

void ProvisionalRows::confirm(const DatasetJobs& jobs, const Replace& replace, const RetryBudget& budget) {
    const DatasetPlan& plan = jobs.plan;
    const LoaderInfo& info = plan.dataset.info;
    const auto mark = finalized_mark(plan);
    const std::scoped_lock lock(mutex_);
    const auto checkpoint = mark ? plan.store.checkpoint(info.name) : std::nullopt;
    if (!checkpoint) return;

    const Position end = std::max(*mark + 1, ripe_end(plan, jobs.nodes->view().head.position + 1));
    if (end > next_) {
        const Position first = std::max({checkpoint->finalized.value_or(*mark) + 1, next_, confirmed_end(plan)});
        for (const Position position : provisional_subjects(plan, {first, end})) {
            next_ = position;
            const Range unit{position, position + plan.dataset.unit(plan.spec)};
            // The replies after it may be copies of it.
            if (ask_again(jobs, unit, replace, budget) && plan.dataset.is_unchanged != nullptr)
                ask_again(jobs, {unit.end, no_end}, replace, budget);
        }
    }
    next_ = end;
    if (mark > checkpoint->finalized) plan.store.draft()->commit({.loader = &info, .finalized = mark});
}

}  // namespace chainkeep
