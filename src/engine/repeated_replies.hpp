#pragma once

#include "engine/dataset_plan.hpp"
#include "node/dataset_fetch.hpp"

namespace chainkeep {

/// Gives a job's replies in order. Where the stored blocks show that one must equal the one before, it gives that again
/// and spares the node a state.
class RepeatedReplies {
  public:
    RepeatedReplies(const DatasetPlan& plan, const Job& job, DatasetFetch& fetch);

    void get(size_t index, const consensus::Subject& subject, const DatasetFetch::Feed& feed);

  private:
    bool is_unchanged(const consensus::Subject& subject) const;

    const consensus::Dataset& dataset_;
    DatasetFetch& fetch_;
    /// The slots whose blocks are stored, or known to be missed.
    RangeSet known_;
    std::vector<consensus::BlockFacts> blocks_;
    /// Empty if it is not at hand.
    std::string last_reply_;
};

}  // namespace chainkeep
