#pragma once

#include "engine/run/runner.hpp"

namespace chainkeep {

/// Marks as unavailable the start of `range` that only a node could give, and that none has kept. Nodes prune from the
/// oldest on, so a search saves asking for each position. Nothing before `known_oldest` is kept.
void set_aside_pruned(Runner& runner, const Coverage& coverage, Range range, Position known_oldest,
                      const RetryBudget& budget);

/// Records that the store begins at `range.begin`, unless it began earlier. A start that no node can serve would hold
/// the checkpoint back for good, so the nodes' oldest block stands in for it.
void record_start(const Indexer& indexer, Range range, const RetryBudget& budget);

}  // namespace chainkeep
