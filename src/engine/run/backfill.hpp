#pragma once

#include "engine/plan/plan.hpp"
#include "engine/run/progress.hpp"
#include "net/retry.hpp"

namespace chainkeep {

/// A node cannot answer that yet. The range stays pending, and is no fault.
struct NotYet : GaveUp {
    using GaveUp::GaveUp;
};

/// How one loader's work is planned and done.
struct Work {
    Store& store;
    const LoaderInfo& loader;
    uint32_t workers;
    /// Work is claimed, and fails, on a grid of this size.
    uint64_t piece_size;
    /// The next job within a piece, from what the store says now.
    std::function<std::optional<Job>(Range)> plan;
    /// Gives how far it has got. Throws GaveUp, or StaleBasis if the job is to be planned again.
    std::function<Position(const Job&, const RetryBudget&)> run;
    /// To its node. A job idles for a few of these at its start and end, so a far node gets longer jobs.
    double round_trip_seconds = 0;
};

/// Does all that is lacking in `due`, a piece at a time on each worker. It waits for pieces that other processes hold.
/// Throws GaveUp, after doing the rest, if any piece failed, and else NotYet if any has to wait.
void backfill(const Work& work, RangeSet due, Progress& progress, const RetryBudget& budget);

}  // namespace chainkeep
