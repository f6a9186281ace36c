#pragma once

#include "engine/indexer.hpp"
#include "engine/repair/findings.hpp"

namespace chainkeep {

/// Which of a layer's loaders and positions a command is about.
struct Target {
    /// In the order of the catalogue.
    std::vector<const Loader*> loaders;
    Bounds bounds;
};

/// It goes by the chunks' own rows.
std::vector<Finding> check(StoreReader& store, const Catalogue& catalogue, const Target& target);

/// What the store has of a loader within `bounds`, with the gaps in between.
Range stored_within(const LoaderReport& report, const Bounds& bounds);

/// What `fix` does again: what `check` finds, or the whole target.
enum class Mend : uint8_t { faults, everything };

/// These throw GaveUp, after doing the rest. Each commit replaces rows only with ones that have passed every check.
void fix(Indexer& indexer, const Target& target, Mend what, const RetryBudget& budget);
void reprocess(Indexer& indexer, const Target& target, const RetryBudget& budget);

/// Makes what has this status pending, and tells what that was.
std::vector<Finding> forget(Store& store, const Catalogue& catalogue, const Target& target, Status status);

/// Makes the coverage what the chunks' rows add up to, and gives a checkpoint to each loader that has lost its own.
void mend_records(Store& store);

}  // namespace chainkeep
