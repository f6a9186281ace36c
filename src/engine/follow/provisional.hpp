#pragma once

#include <mutex>

#include "engine/dataset_job.hpp"

namespace chainkeep {

/// What a node works out at the head can be wrong where a slot that it depends on was empty or replaced, as the node
/// may have used an orphan's state. This asks for those rows once more, soon enough that the node still has the state.
/// The dataset's finalized mark says how far that is done, so the next process finishes what this one leaves.
class ProvisionalRows {
  public:
    /// Makes the commit that replaces a range's rows, and deals with what was derived from them.
    using Replace = std::function<void(Range, const std::function<void()>& commit)>;

    /// Replaces those that the node now answers otherwise. Throws GaveUp or StaleBasis.
    void confirm(const DatasetJobs& jobs, const Replace& replace, const RetryBudget& budget);

  private:
    std::mutex mutex_;
    /// The subjects before this position are confirmed.
    Position next_ = 0;
};

/// The mark that a dataset can have once its provisional rows are confirmed.
std::optional<Position> finalized_mark(const DatasetPlan& plan);

}  // namespace chainkeep
