#pragma once

#include "engine/pipeline.hpp"

namespace chainkeep {

/// A range that the store has with one scope throughout, or lacks.
struct Stretch {
    Range range;
    Scope scope;
};

/// Cuts `range` where the stored scope changes. What the store lacks gets the scope of its neighbour, so that mending
/// a gap keeps to the filter, the snapshots and the raw copy that the store was filled with.
std::vector<Stretch> stretches_of(Store& store, const LoaderInfo& loader, Range range);

/// Lends `use` the way to plan and do a loader's jobs with this scope. Only Redo::derived keeps from the nodes.
/// Throws GaveUp afterwards if the nodes lacked a reply that was to be fetched again.
void with_work(const Pipeline& pipeline, const LoaderInfo& loader, const Scope& scope, Redo redo, Position settled_end,
               const std::function<void(const Work&)>& use);

/// Fills what the store lacks in `ranges`, and does again what `redo` says. Throws GaveUp, after doing the rest.
void rework(const Pipeline& pipeline, const LoaderInfo& loader, const RangeSet& ranges, Redo redo, Position settled_end,
            Progress& progress, const RetryBudget& budget);

/// Derives again what users have asked for through the store.
void serve_requests(const Pipeline& pipeline, Progress& progress, const RetryBudget& budget);

}  // namespace chainkeep
