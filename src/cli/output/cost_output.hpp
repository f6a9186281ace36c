#pragma once

#include "cli/dry_run.hpp"

namespace chainkeep::cli {

/// A line for each loader and their total, and then the free space.
void print_costs(const std::vector<LoaderCost>& costs, std::optional<uint64_t> free_bytes, const Options& options);

/// The sum of the figures that are known.
LoaderCost total_of(const std::vector<LoaderCost>& costs);

}  // namespace chainkeep::cli
