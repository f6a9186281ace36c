#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// What a run over `range` wants of one loader. Only a run that was given a start wants what was left out or has
/// expired there.
Ask request_for(const Indexer& indexer, const Chosen& chosen, const Bounds& bounds, Range range,
                const Coverage& coverage);

/// Records that the chosen loaders are wanted over `range`, and the chain over `blocks`.
void record_request(Indexer& indexer, const Bounds& bounds, Range range, Range blocks);

/// Tells the user which loaders a run is about to fill, over which positions and dates.
void tell_plan(Indexer& indexer, Range range, const std::stop_token& stop);

}  // namespace chainkeep
