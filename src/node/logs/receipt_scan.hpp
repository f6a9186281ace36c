#pragma once

#include "execution/events/selector.hpp"
#include "node/execution.hpp"

namespace chainkeep {

/// Some of the logs of a range of blocks, with the hashes at its ends.
struct ScannedLogs {
    execution::LogsByBlock blocks;
    Edges edges;
};

enum class Skipping : uint8_t {
    none,
    /// The receipts are left out of each block whose checked header's bloom rules every filter out.
    by_bloom,
};

/// Each block of `range`, with the logs of its checked receipts that pass any filter. Throws as `Source::fetch` does.
ScannedLogs scan_receipts(ExecutionNodes& nodes, const std::vector<execution::LogFilter>& filters, Range range,
                          Skipping skipping, Tie tie, size_t attempt, const RetryBudget& budget);

}  // namespace chainkeep
