#pragma once

#include "engine/pipeline.hpp"
#include "engine/plan/bounds.hpp"
#include "engine/run/progress.hpp"

namespace chainkeep {

/// Fills what the store lacks within `bounds` from the nodes. With no start it goes from where the store began, or from
/// the nodes' oldest block; with no end, to their finalized block. Throws GaveUp, after doing the rest, if any of it
/// cannot be done.
void sync(const Pipeline& pipeline, const Bounds& bounds, Progress& progress, const RetryBudget& budget);

/// Derives the tables of all that is loaded and not yet derived, with no node.
void transform(const Pipeline& pipeline, Progress& progress, const std::stop_token& stop);

/// Packs what a run has left in many small files, as far as it is finalized.
void merge_small_files(const Pipeline& pipeline, const std::stop_token& stop);

}  // namespace chainkeep
