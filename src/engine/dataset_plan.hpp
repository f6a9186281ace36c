#pragma once

#include "engine/filters.hpp"
#include "engine/plan/plan.hpp"

namespace chainkeep {

/// What a run is to leave in the store for one dataset, and what can be done about it now.
struct DatasetPlan {
    const consensus::Dataset& dataset;
    const consensus::ChainSpec& spec;
    Store& store;
    Filters& filters;
    Scope scope;
    bool has_node;
    bool retry_unavailable;
    /// The chain is final before this. Above it, only as far as the stored blocks go is it known.
    Position settled_end;
    Redo redo = Redo::nothing;

    /// `range` in whole units, within the forks that the dataset is of.
    Range units_of(Range range) const;
    RangeSet lacking(Range range) const;
    /// The units of `range` that have their inputs, done or not.
    RangeSet possible(Range range) const;
    /// What is both.
    RangeSet due(Range range) const;
    std::optional<Job> next_job(Range piece) const;

  private:
    Goal goal() const;
    Scope united(Scope wanted, const std::vector<Span>& basis) const;
};

}  // namespace chainkeep
