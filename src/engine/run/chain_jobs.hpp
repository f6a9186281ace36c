#pragma once

#include "engine/plan/plan.hpp"

namespace chainkeep {

/// A chunk is tied only to the header after it until the next is stored, so a run that was cut short can leave a few
/// orphans at its end. Up to this many are replaced unasked.
inline constexpr uint64_t most_loose_orphans = 8;

/// What to do about a stored neighbour that a job's blocks do not link to.
enum class OnConflict : uint8_t { refuse, fetch_both };

/// Fetches a job's blocks and commits them, and gives how far it has got. Throws GaveUp, or a Conflict if the store no
/// longer fits the plan.
Position fetch_blocks(const Indexer& indexer, Job job, OnConflict on_conflict, const RetryBudget& budget);

/// Writes the records that `produce` gives in order, and commits them with the edges that it returns. The positions
/// between them are taken to be vacant. Gives how far it has got: a fetch that may stop early ends with its last
/// record.
Position write_blocks(const Indexer& indexer, const Job& job,
                      const std::function<Edges(const RecordVisitor&)>& produce);

}  // namespace chainkeep
