#pragma once

#include "engine/dataset_plan.hpp"
#include "engine/run/writer.hpp"
#include "node/beacon.hpp"

namespace chainkeep {

/// Does the jobs of one dataset: from a node, from its raw table, or from its inputs.
struct DatasetJobs {
    const DatasetPlan& plan;
    /// Null when there is no node.
    BeaconNodes* nodes;
    /// Is told what no node has kept, and why, once that is recorded.
    std::function<void(Range, const std::string&)> on_unavailable;

    /// Gives how far it has got, which is short of the job's end where it met something unavailable.
    /// Throws GaveUp, NotYet or a Conflict; and for an audit, NotKept.
    Position run(const Job& job, const RetryBudget& budget) const;

    /// Why no node has the first subjects of `range`; nothing if one has any of them, or there are none.
    std::optional<std::string> probe(Range range, const RetryBudget& budget) const;
    /// The same for one block or its slot, which need not be stored.
    std::optional<std::string> probe(const Link& block, const RetryBudget& budget) const;
    void mark_unavailable(Range range, const std::string& why) const;

    /// The subjects from here on are so near the head that a node which lacks one may only be slow to have it.
    Position fresh_from() const;

  private:
    Position fetch(const Job& job, size_t attempt, const RetryBudget& budget) const;
    void replay(const Job& job, const std::stop_token& stop) const;
    void derive(const Job& job, const std::stop_token& stop) const;
};

}  // namespace chainkeep
