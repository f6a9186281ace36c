#pragma once

#include <stop_token>

#include "store/store.hpp"

namespace chainkeep {

/// Reads the records of `range` from the raw table, decoded and hashed afresh. Throws BadData unless they form one
/// chain from one of `edges` to the other, which also proves that no row is missing. Visits those within `wanted`,
/// and returns that part's edges.
Edges replay_raw(Store& store, const Loader& loader, Range range, const Edges& edges, Range wanted,
                 const RecordVisitor& visit, const std::stop_token& stop);

}  // namespace chainkeep
