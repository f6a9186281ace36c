#pragma once

#include "cli/settings/options.hpp"

namespace chainkeep::cli {

/// Sets the log's level and form, and says which of beacon-indexer's settings are given to no effect.
void start_logging(const Options& options);

}  // namespace chainkeep::cli
