#pragma once

#include "node/logs/receipt_scan.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// The logs of `range` in the store's own `logs` that pass any filter. The blocks that have none are left out, apart
/// from the last and those from `every_block_from` on. It stops sooner if the logs are too many to hold. Nothing if the
/// store lacks any of the range, or it changes meanwhile.
std::optional<ScannedLogs> read_stored_logs(StateReader& store, const std::vector<execution::LogFilter>& filters,
                                            Range range, Position every_block_from);

/// The hash of a block whose logs the store has.
std::optional<Hash> stored_hash(StateReader& store, Position number);

}  // namespace chainkeep
