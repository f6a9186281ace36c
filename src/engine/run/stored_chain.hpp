#pragma once

#include <stop_token>

#include "engine/plan/job.hpp"

namespace chainkeep {

/// The hash of each stored block in `range`, whether it is only loaded, only derived, or both.
std::map<Position, Hash> stored_hashes(TableReader& store, const LoaderInfo& chain, Range range);

/// Reads a replay's records from the raw table, decoded and hashed afresh. Throws BadData unless they form one chain
/// from one of its edges to the other, which also proves that no row is missing. Visits those within `wanted`, and
/// returns that part's edges.
Edges replay_chain(TableReader& store, const ChainLoader& chain, const Replay& replay, Range wanted,
                   const RecordVisitor& visit, const std::stop_token& stop);

}  // namespace chainkeep
