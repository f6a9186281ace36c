#pragma once

#include <optional>

#include "base/time.hpp"
#include "table/table.hpp"

namespace chainkeep {

/// A backfill surveys its nodes only at its start, so later only its requests can tell that they are gone.
void note_request_end(Layer layer, bool was_answered);

/// Nothing unless requests have kept ending with no answer from any of the layer's nodes.
std::optional<Timestamp> nodes_silent_since(Layer layer);

}  // namespace chainkeep
