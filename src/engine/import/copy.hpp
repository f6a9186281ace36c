#pragma once

#include "engine/import/import.hpp"

namespace chainkeep {

/// Fills what the store lacks of its chosen loaders from another store's raw tables, within `range` and as narrowly as
/// that store has them. Every other table is derived again. Throws GaveUp, after doing the rest.
std::vector<Imported> copy_store(Indexer& indexer, StoreReader& from, Range range, ImportFaults& faults,
                                 const RetryBudget& budget);

}  // namespace chainkeep
