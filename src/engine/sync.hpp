#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// Fills what the store lacks within `bounds` from the nodes. With no start it goes from where the store began, or from
/// the nodes' oldest block; with no end, to their finalized block. Throws GaveUp, after doing the rest, if any of it
/// cannot be done.
void sync(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget);

/// The range that `sync` would fill now.
Range range_to_sync(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget);

/// Derives the tables of all that is loaded and not yet derived, with no node.
void transform(Indexer& indexer, const std::stop_token& stop);

}  // namespace chainkeep
