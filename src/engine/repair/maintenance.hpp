#pragma once

#include "engine/pipeline.hpp"
#include "engine/repair/findings.hpp"

namespace chainkeep {

/// Which of a layer's loaders and positions a command is about.
struct Target {
    /// In the order of the catalog, which has each after its inputs.
    std::vector<const LoaderInfo*> loaders;
    Bounds bounds;
};

std::vector<Finding> check(Store& store, const Target& target);

/// What the store has of a loader within `bounds`, with the gaps in between.
RangeSet stored_within(Store& store, const LoaderInfo& loader, const Bounds& bounds);

/// These throw GaveUp, after doing the rest. Each commit replaces rows only with ones that have passed every check.
/// `fix` mends what `check` finds, and with `force` it fetches the whole target again.
void fix(const Pipeline& pipeline, const Target& target, bool force, Progress& progress, const RetryBudget& budget);
void reprocess(const Pipeline& pipeline, const Target& target, Progress& progress, const RetryBudget& budget);

/// Makes what has this status pending, and tells what that was.
std::vector<Finding> forget(Store& store, const Target& target, Status status);

/// Drops the damaged parts of the store's own records, and works out the checkpoints again from what is left.
void mend_records(Store& store);

}  // namespace chainkeep
