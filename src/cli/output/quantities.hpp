#pragma once

#include <cstdint>
#include <string>

namespace chainkeep::cli {

/// As in `812 B` or `1.4 GiB`.
std::string size_text(uint64_t bytes);

/// As in `45s`, `3m07s`, `2h05m` or `12d03h`.
std::string duration_text(double seconds);

}  // namespace chainkeep::cli
