#include "engine/provisional.hpp"

#include "base/log.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/row_digests.hpp"
#include "engine/stored_chain.hpp"
#include "engine/subjects.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {
namespace {

Position before(Position position, uint64_t distance) {
    return position - std::min(position, distance);
}

/// The subjects before this are old enough to be asked for again.
Position ripe_end(const DatasetPlan& plan, const ChainView& view) {
    const uint64_t delay = std::max<uint64_t>(4, plan.spec.slots_per_epoch() / 2);
    return before(std::max(plan.settled_end, before(view.head.position + 1, delay)), plan.dataset.reach(plan.spec));
}

struct RecentReorgs {
    explicit RecentReorgs(Store& store) {
        // Far more than there are between two finalized blocks.
        constexpr size_t most = 64;
        const StateTables& tables = state_tables(store.layer());
        size_t count = 0;
        store.find(tables.reorgs, {.descending = true, .limit = most}, [&](const StoredRow& row) {
            if (++count > most) return;
            const Reorg reorg = tables.read_reorg(row);
            last_id = std::max(last_id, reorg.id);
            replaced.add(reorg.range);
        });
    }

    uint64_t last_id = 0;
    RangeSet replaced;
};

/// The stored subjects of `range` that depend on an empty or a replaced slot.
std::vector<Position> provisional_subjects(const DatasetPlan& plan, Range range, RangeSet doubtful) {
    const uint64_t reach = plan.dataset.reach(plan.spec);
    std::vector<Span> spans = plan.store.spans(plan.dataset.info.name, range);
    std::erase_if(spans, [](const Span& span) { return !span.completed(Stage::load); });
    if (spans.empty()) return {};

    const LoaderInfo& blocks = consensus::blocks_info();
    const Range slots{before(range.begin, 1), spans.back().range.end + reach};
    RangeSet empty = completed(plan.store, blocks.name, Stage::load, slots).clip(slots);
    for (const auto& [slot, root] : stored_hashes(plan.store, blocks, slots)) empty.remove({slot, slot + 1});
    doubtful.add(empty);

    std::vector<Position> found;
    for (const Span& span : spans) {
        const Range part = plan.units_of(span.range.clip(range));
        if (doubtful.clip({before(part.begin, 1), part.end + reach}).empty()) continue;
        for (const consensus::Subject& subject : Subjects(plan, part, span.scope).list) {
            const Position position = subject.position;
            if (span.range.clip(range).contains(position) &&
                !doubtful.clip({before(position, 1), position + reach + 1}).empty())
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
bool ask_again(const DatasetJobs& jobs, Range range, const ProvisionalRows::Replace& replace, const Effort& effort) {
    const LoaderInfo& info = jobs.plan.dataset.info;
    auto job = job_for(jobs.plan, range);
    if (!job) return false;
    IfDifferent draft(jobs.plan.store, info, *job, replace);
    job->audit = &draft;
    try {
        jobs.run(*job, effort);
    } catch (const consensus::NotKept& lack) {
        log::info("{} for slot {} stays as it was first told: {}", info.name, range.begin, lack.what());
    }
    if (draft.differs) log::info("the node now gives other {} for {}", info.name, describe(info.layer, job->range));
    return draft.differs;
}

}  // namespace

std::optional<Position> finalized_mark(const DatasetPlan& plan) {
    const Position end = before(plan.settled_end, plan.dataset.reach(plan.spec));
    return plan.dataset.needs_state && plan.dataset.asks_a_node() ? std::optional(before(end, 1)) : std::nullopt;
}

void ProvisionalRows::confirm(const DatasetJobs& jobs, const Replace& replace, const Effort& effort) {
    const DatasetPlan& plan = jobs.plan;
    const LoaderInfo& info = plan.dataset.info;
    const auto mark = finalized_mark(plan);
    const std::scoped_lock lock(mutex_);
    const auto checkpoint = mark ? plan.store.checkpoint(info.name) : std::nullopt;
    if (!checkpoint) return;

    const Position first = checkpoint->finalized.value_or(*mark) + 1;
    const Position end = ripe_end(plan, jobs.nodes->view());
    if (std::max(first, next_) < end) {
        const RecentReorgs reorgs(plan.store);
        // A deep reorg can replace what was confirmed.
        if (std::exchange(last_reorg_, reorgs.last_id) != reorgs.last_id && !reorgs.replaced.empty())
            next_ = std::min(next_, before(reorgs.replaced.back().begin, plan.dataset.reach(plan.spec)));
        for (const Position position : provisional_subjects(plan, {std::max(first, next_), end}, reorgs.replaced)) {
            next_ = position;
            const Range unit{position, position + plan.dataset.unit(plan.spec)};
            // The replies after it may be copies of it.
            if (ask_again(jobs, unit, replace, effort) && plan.dataset.is_unchanged != nullptr)
                ask_again(jobs, {unit.end, no_end}, replace, effort);
        }
        next_ = end;
    }
    if (mark > checkpoint->finalized) plan.store.draft()->commit({.loader = &info, .finalized = mark});
}

}  // namespace chainkeep
