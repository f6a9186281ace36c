#pragma once

#include "engine/pipeline.hpp"
#include "engine/progress.hpp"

namespace chainkeep {

/// The range that the user asked for. The end is exclusive.
struct Bounds {
    std::optional<Position> start;
    std::optional<Position> end;
};

/// Fills what the store lacks within `bounds` from the nodes. With no start it goes from where the store began, or from
/// the nodes' oldest block; with no end, to their finalized block. Throws GaveUp, after doing the rest, if any of it
/// cannot be done.
void sync(const Pipeline& pipeline, Bounds bounds, uint32_t workers, Progress& progress, const std::stop_token& stop);

/// Derives the tables of all that is loaded and not yet derived, with no node.
void transform(const Pipeline& pipeline, uint32_t workers, Progress& progress, const std::stop_token& stop);

}  // namespace chainkeep
