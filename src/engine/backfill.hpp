#pragma once

#include "engine/pipeline.hpp"
#include "engine/progress.hpp"

namespace chainkeep {

/// Does all that `goal` lacks in `due`, a chunk at a time on each of `workers` threads. It waits for chunks that other
/// processes hold. Throws GaveUp, after doing the rest, if any chunk failed.
void backfill(const Pipeline& pipeline, const Goal& goal, RangeSet due, uint32_t workers, Progress& progress,
              const std::stop_token& stop);

}  // namespace chainkeep
