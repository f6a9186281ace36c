#pragma once

#include "engine/plan/plan.hpp"

namespace chainkeep {

/// Plans and does the jobs of one loader, of any kind, toward one goal. Any number of threads may use it.
class Runner {
  public:
    Runner(Indexer& of, Goal toward) : indexer(of), goal(std::move(toward)) {}
    virtual ~Runner() = default;

    std::optional<Job> plan(Range piece) const { return plan_job(indexer.store, goal, piece); }
    /// Gives how far it has got, which is short of the job's end where it met something unavailable. Throws GaveUp, or
    /// StaleBasis if the job is to be planned again.
    Position run(const Job& job, const RetryBudget& budget);
    void record_failure(const Job& job, std::string_view cause) const;

    /// Records that no node has kept `range`.
    void mark_unavailable(Range range, const std::string& cause, const InputGuard& guard = {});
    /// What has been marked so, and the last cause.
    struct Loss {
        RangeSet ranges;
        std::string cause;
    };
    Loss loss();

    /// Work is claimed, and fails, on a grid of this size.
    uint64_t piece_size() const { return goal.loader.piece_size(goal.scope.options, indexer.store.chunk_size()); }
    /// Where a piece takes less, a job should have several.
    virtual double least_seconds_a_job() const { return 0; }

    Indexer& indexer;
    const Goal goal;

  protected:
    virtual Position fetch(const Job& job, const RetryBudget& budget);

  private:
    void run_from_store(const Job& job, const std::stop_token& stop) const;

    std::mutex mutex_;
    Loss loss_;
};

}  // namespace chainkeep
