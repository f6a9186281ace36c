#pragma once

#include "engine/plan/goal.hpp"

namespace chainkeep {

/// A range that the store has with one scope throughout, or lacks.
struct Stretch {
    Range range;
    Scope scope;
};

/// Cuts `range` where the stored scope changes. What the store lacks gets the scope of its neighbour, so that mending a
/// gap keeps to the options and the raw copy that the store was filled with. With no neighbour it gets `otherwise`.
std::vector<Stretch> stretches_of(const Coverage& coverage, const Loader& loader, Range range,
                                  const LoaderOptions& otherwise = {});

/// The goal of doing a stretch as it is stored. Only Redo::derived keeps from the nodes.
Goal goal_of(const Indexer& indexer, const Loader& loader, const Stretch& stretch, Redo redo, Position settled_end);

/// Fills what the store lacks in `ranges`, and does again what `redo` says. Throws GaveUp, after doing the rest.
void rework(Indexer& indexer, const Loader& loader, const RangeSet& ranges, Redo redo, Position settled_end,
            const RetryBudget& budget);

/// Derives again what users have asked for through the store.
void serve_requests(Indexer& indexer, const RetryBudget& budget);

}  // namespace chainkeep
