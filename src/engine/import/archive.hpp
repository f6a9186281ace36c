#pragma once

#include "engine/import/import.hpp"
#include "engine/repair/maintenance.hpp"
#include "store/clickhouse/archive.hpp"

namespace chainkeep {

/// Fills what the store lacks of `target` from a beacon-indexer's raw tables, with the checks that a node's replies
/// get. What fails them, or is not there, stays pending. Throws GaveUp if the archive stops answering.
std::vector<Imported> import_archive(Indexer& indexer, clickhouse::Archive& archive, const Target& target,
                                     const RetryBudget& budget);

/// Each does what it can of a job that was planned for a node, and gives how far it has got. They throw Retryable.
Position import_archived_blocks(const Indexer& indexer, clickhouse::Archive& archive, const Job& job);
Position import_archived_replies(const Indexer& indexer, const FetchedLoader& loader, clickhouse::Archive& archive,
                                 const Job& job);

}  // namespace chainkeep
