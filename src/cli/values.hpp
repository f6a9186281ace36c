#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.hpp"

/// Values as people type them. Each parser throws UsageError.
namespace chainkeep::cli {

/// `20000000`, `20_000_000`, `20M` or `1.5k`.
uint64_t parse_count(std::string_view text);

/// `2024-03-13`, `2024-03-13 13:55` or `2024-03-13T13:55:35+01:00`. Without an offset it is UTC.
Timestamp parse_time(std::string_view text);

}  // namespace chainkeep::cli
