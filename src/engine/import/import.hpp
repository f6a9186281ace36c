#pragma once

#include "engine/run/runner.hpp"
#include "source/kept_blocks.hpp"

namespace chainkeep {

/// What a source has of a loader, and what the store still lacks of that after an import.
struct Imported {
    Imported(StateReader& store, const LoaderInfo& of, RangeSet in_source);

    const LoaderInfo* loader;
    RangeSet offered;
    RangeSet holes;
};

/// What an import has found wrong with its source. Any number of threads may add to it.
class ImportFaults {
  public:
    /// Warns of it, the first time.
    void add(const std::string& fault);
    bool empty() const { return told_.empty(); }

  private:
    std::mutex mutex_;
    std::set<std::string> told_;
};

/// A runner with something else in place of its node.
class ImportRunner : public Runner {
  public:
    /// Does what it can of a job that was planned for a node, and gives how far it has got. It may throw Retryable.
    using Work = std::function<Position(const Job&)>;

    /// With no node to wait for, a chunk of small blocks costs less than its commit. So by default a job has several.
    ImportRunner(Indexer& of, Goal toward, Work work, double least_seconds_a_job = 0.3);

    double least_seconds_a_job() const override { return least_seconds_a_job_; }

  protected:
    Position fetch(const Job& job, const RetryBudget& budget) override;

  private:
    Work work_;
    double least_seconds_a_job_;
};

/// Stores a job with `write`, but for the parts for which that throws Unusable. Gives how far it has got.
Position write_around_faults(Job job, const std::function<void(const Job&)>& write, ImportFaults& faults);

/// The work that takes a chain's jobs from `blocks`.
ImportRunner::Work reading_blocks(const Indexer& indexer, KeptBlocks& blocks, ImportFaults& faults,
                                  const std::stop_token& stop);

/// Records that `ranges` are wanted, so that what the import does not get to, or has to leave out, is a gap.
void record_import(Indexer& indexer, const Loader& loader, const RangeSet& ranges);

/// Fills what the store lacks of `offered` from `blocks`. Throws GaveUp, after doing the rest.
void import_blocks(Indexer& indexer, KeptBlocks& blocks, const RangeSet& offered, ImportFaults& faults,
                   const RetryBudget& budget);

}  // namespace chainkeep
