#pragma once

#include "cli/settings/options.hpp"
#include "node/execution.hpp"

namespace chainkeep::cli {

/// Joins the contracts that were given, and the run's start, to those that the store has. Without `nodes`, a new
/// contract starts where the store's blocks do. Throws UsageError if there are none at all.
void define_contracts(const Options& options, Store& store, ExecutionNodes* nodes, std::optional<Position> start,
                      const std::stop_token& stop);

/// Whether a run with no `--loaders` is about contracts alone, as far as one layer goes.
bool has_only_contracts(const Options& options, StoreReader& layer, StoreReader& execution);

}  // namespace chainkeep::cli
