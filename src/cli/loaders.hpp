#pragma once

#include "cli/options.hpp"

namespace chainkeep::cli {

/// Whether `--loaders` leaves this loader on. Throws UsageError if it names one that does not exist.
bool is_enabled(const Options& options, std::string_view loader);

}  // namespace chainkeep::cli
