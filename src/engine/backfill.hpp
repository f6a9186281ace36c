#pragma once

#include "engine/pipeline.hpp"
#include "engine/progress.hpp"

namespace chainkeep {

/// Does all that `goal` lacks in `due`, a chunk at a time on each of the pipeline's workers. It waits for chunks that
/// other processes hold. Throws GaveUp, after doing the rest, if any chunk failed.
void backfill(const Pipeline& pipeline, const Goal& goal, RangeSet due, Progress& progress, const Effort& effort);

}  // namespace chainkeep
