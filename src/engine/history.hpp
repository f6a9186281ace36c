#pragma once

#include "engine/pipeline.hpp"
#include "engine/run/progress.hpp"

namespace chainkeep {

/// Records that the store begins at `range.begin`, unless it began earlier. A start that no node can serve would hold
/// the checkpoint back for good, so the nodes' oldest block stands in for it.
void record_start(const Pipeline& pipeline, Range range, const RetryBudget& budget);

/// Fills what the store lacks in `range`, and marks what the nodes have pruned as unavailable. That is a shortfall, and
/// is tried again, only if the user `asked` for the range. Throws GaveUp with all failures, after doing the rest.
void fill_history(const Pipeline& pipeline, Range range, bool asked, Progress& progress, const RetryBudget& budget);

}  // namespace chainkeep
