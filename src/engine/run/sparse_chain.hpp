#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/job.hpp"

/// What the jobs of a sparse chain do otherwise than those of the blocks.
namespace chainkeep {

/// Visits a job's records, as `Source::fetch` does for the blocks.
Edges fetch_sparse(const Indexer& indexer, const Job& job, Tie tie, size_t attempt, const RecordVisitor& visit,
                   const RetryBudget& budget);

/// Whether the store has all that must be done before `position` can be.
bool has_earlier_ranges(const Indexer& indexer, Position position);

/// Runs `write`, which fetches and commits `job`, and then clears what the source has come to doubt. Gives how far it
/// has got. Throws NotYet if earlier ranges are lacking, and StaleBasis if the source starts over.
Position write_sparse(const Indexer& indexer, Job& job, const std::function<Position()>& write);

/// Visits the records of `range` in the raw table. They do not link, so the first derived table is the witness that
/// none is missing. Throws BadData.
void replay_sparse(TableReader& store, const ChainLoader& chain, Range range, const RecordVisitor& visit,
                   const std::stop_token& stop);

}  // namespace chainkeep
