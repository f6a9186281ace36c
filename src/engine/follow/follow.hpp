#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// Commits each new block as it comes and mends reorgs, while the other loaders keep up and history fills in behind. A
/// new store with no start begins at the finalized block. It outlasts any trouble with the nodes, and returns only at
/// the end of `bounds`.
void follow(Indexer& indexer, const Bounds& bounds, double poll_seconds, const RetryBudget& budget);

}  // namespace chainkeep
