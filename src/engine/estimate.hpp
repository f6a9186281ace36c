#pragma once

#include "engine/indexer.hpp"

namespace chainkeep {

/// What it would take to fetch a loader's ranges, going by a sample of them.
struct Estimate {
    /// What was fetched and stored for the estimate. Empty if nothing could be.
    RangeSet sample;
    /// How many times the sample's size the ranges are.
    double scale = 0;
    double calls = 0;
    double download_bytes = 0;
    double seconds = 0;
};

/// Fetches short pieces from all over `ranges` into the indexer's store, which is to be thrown away. No other work may
/// use the nodes meanwhile. Throws GaveUp.
Estimate estimate(Indexer& scratch, const Loader& loader, const RangeSet& ranges, const RetryBudget& budget);

}  // namespace chainkeep
