#include "engine/run/runner.hpp"

#include "base/log.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/reply_jobs.hpp"
#include "engine/run/sparse_chain.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/run/writer.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep {

Position Runner::run(const Job& job, const RetryBudget& budget) {
    if (job.fetch() != nullptr) return fetch(job, budget);
    try {
        run_from_store(job, budget.stop);
        return job.range.end;
    } catch (const BadData& damage) {
        if (job.audit != nullptr) throw;
        // Rows that a commit replaced while they were read look damaged too.
        Store& store = indexer.store;
        if (completed_within(store.spans(goal.loader.info(), job.range), job.range) != job.basis) throw StaleBasis();
        check_inputs(job.guard, store, store.coverage());
        metrics::note_failed_check();
        if (goal.kind() == LoaderKind::derived) throw GaveUp("{}", damage.what());
        if (!goal.has_source || indexer.source == nullptr)
            throw GaveUp("{}; sync or maintain fix will fetch it again", damage.what());
        log::warning("{}; fetching it again", damage.what());
        return std::min(job.range.end, fetch(plan_refetch(store, goal, job.range), budget));
    }
}

void Runner::run_from_store(const Job& job, const std::stop_token& stop) const {
    if (const auto* derived = goal.loader.as<DerivedLoader>()) {
        RowWriter writer(indexer, *derived, job);
        derived->derive(job.range, job.scope.options, inputs_of(indexer.store, job.coverage, stop), writer.batch());
        return writer.commit(job);
    }
    if (std::ranges::none_of(job.basis, [](const Span& span) { return span.scope.raw; }))
        throw GaveUp("they were synced with --no-raw, so only sync can derive them again");
    if (goal.kind() == LoaderKind::fetched) return ReplyJobs(indexer, goal).replay(job, stop);
    write_blocks(indexer, job, [&](const RecordVisitor& visit) {
        if (!goal.loader.info().is_sparse)
            return replay_chain(indexer.store, indexer.chain(), std::get<Replay>(job.way), job.range, visit, stop);
        replay_sparse(indexer.store, indexer.chain(), job.range, visit, stop);
        return Edges();
    });
}

Position Runner::fetch(const Job& job, const RetryBudget& budget) {
    if (goal.kind() == LoaderKind::chain)
        return std::min(job.range.end, fetch_blocks(indexer, job, OnConflict::fetch_both, budget));
    const auto fetched = ReplyJobs(indexer, goal).fetch(job, budget);
    if (!fetched.lost.empty()) mark_unavailable(fetched.lost, fetched.cause, job.guard);
    return fetched.end;
}

void Runner::record_failure(const Job& job, std::string_view cause) const {
    record_undone(indexer.store, goal.loader.info(), job.stage(), job.range, Status::failed, cause, job.guard);
}

void Runner::mark_unavailable(Range range, const std::string& cause, const InputGuard& guard) {
    const auto* fetched = goal.loader.as<FetchedLoader>();
    const std::string_view advice = fetched != nullptr ? fetched->replies().advice : "";
    const std::string whole_cause = advice.empty() ? cause : fmt::format("{} ({})", cause, advice);
    RangeSet unmarked(range);
    unmarked.remove(indexer.store.coverage().with_status(goal.loader.name(), Stage::load, Status::unavailable));
    for (const Range part : unmarked.ranges())
        record_undone(indexer.store, goal.loader.info(), Stage::load, part, Status::unavailable, whole_cause, guard);
    const std::scoped_lock lock(mutex_);
    loss_.ranges.add(range);
    loss_.cause = whole_cause;
}

Runner::Loss Runner::loss() {
    const std::scoped_lock lock(mutex_);
    return loss_;
}

}  // namespace chainkeep
