#include "cli/output/quantities.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

namespace chainkeep::cli {

std::string size_text(uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    auto size = static_cast<double>(bytes);
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < units.size(); ++unit) size /= 1024;
    return fmt::format("{:.{}f} {}", size, unit > 0 && size < 10 ? 1 : 0, units.at(unit));
}

std::string duration_text(double seconds) {
    const auto whole = std::llround(seconds);
    if (whole >= 86'400) return fmt::format("{}d{:02}h", whole / 86'400, whole / 3600 % 24);
    if (whole >= 3600) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
    return whole >= 60 ? fmt::format("{}m{:02}s", whole / 60, whole % 60) : fmt::format("{}s", whole);
}

}  // namespace chainkeep::cli
