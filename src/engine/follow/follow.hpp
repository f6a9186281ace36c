#pragma once

#include "engine/pipeline.hpp"
#include "engine/plan/bounds.hpp"
#include "engine/run/progress.hpp"

namespace chainkeep {

/// Commits each new block as it comes and mends reorgs, while history fills in behind. A new store with no start
/// begins at the finalized block. It outlasts any trouble with the nodes, and returns only at the end of `bounds`.
void follow(const Pipeline& pipeline, const Bounds& bounds, double poll_seconds, Progress& progress,
            const RetryBudget& budget);

}  // namespace chainkeep
