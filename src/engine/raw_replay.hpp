#pragma once

#include <stop_token>

#include "store/store.hpp"

namespace chainkeep {

/// Visits the records of `range` from the raw table, decoded and hashed afresh. Throws BadData unless they form one
/// chain from one edge to the other, which also proves that no row is missing.
void replay_raw(Store& store, const Loader& loader, Range range, const Edges& edges, const RecordVisitor& visit,
                const std::stop_token& stop);

}  // namespace chainkeep
