#pragma once

#include "engine/repair/maintenance.hpp"
#include "store/clickhouse/archive.hpp"

namespace chainkeep {

/// What an archive has of a loader, and what the store still lacks of that after an import.
struct Imported {
    const LoaderInfo* loader = nullptr;
    Range offered;
    RangeSet holes;
};

/// Fills what the store lacks of `target` from a beacon-indexer's raw tables, with the checks that a node's replies
/// get. What fails them, or is not there, stays pending. Throws GaveUp if the archive stops answering.
std::vector<Imported> import(const Pipeline& pipeline, clickhouse::Archive& archive, const Target& target,
                             Progress& progress, const RetryBudget& budget);

/// Each does what it can of a job that was planned for a node, and gives how far it has got. They throw Retryable.
Position import_blocks(const Pipeline& pipeline, clickhouse::Archive& archive, const Job& job);
struct DatasetPlan;
Position import_replies(const DatasetPlan& plan, clickhouse::Archive& archive, const Job& job);

}  // namespace chainkeep
