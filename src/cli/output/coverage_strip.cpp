#include "cli/output/coverage_strip.hpp"

#include <fmt/color.h>

namespace chainkeep::cli {
namespace {

struct Look {
    std::string_view name;
    std::string_view character;
    fmt::terminal_color colour;

    std::string draw(bool coloured) const {
        return fmt::format(coloured ? fmt::fg(colour) : fmt::text_style(), "{}", character);
    }
};

constexpr Look done{"done", "█", fmt::terminal_color::green};
constexpr Look in_progress{"in progress", "▒", fmt::terminal_color::blue};
constexpr Look failed{"failed", "X", fmt::terminal_color::red};
constexpr Look missing{"missing", "·", fmt::terminal_color::bright_black};

const Look& look_of(const api::LoaderStatus& status, Range cell) {
    const auto fails_here = [&](const Finding& finding) {
        return finding.problem == Problem::failed && finding.range.overlaps(cell);
    };
    if (std::ranges::any_of(status.findings, fails_here)) return failed;
    RangeSet left(cell);
    left.remove(status.report.derived);
    if (left.empty()) return done;
    left.remove(status.report.loaded);
    return left.empty() || !status.report.claimed.clip(cell).empty() ? in_progress : missing;
}

}  // namespace

std::string coverage_strip(const api::LoaderStatus& status, Range range, std::optional<Position> finalized,
                           size_t width, bool coloured) {
    width = std::min(width, range.size());
    std::string strip;
    for (size_t i = 0; i < width; ++i) {
        const Range cell{range.begin + range.size() * i / width, range.begin + range.size() * (i + 1) / width};
        strip += look_of(status, cell).draw(coloured);
        if (finalized && cell.contains(std::min(*finalized, range.end - 1))) strip += '|';
    }
    return strip;
}

std::string strip_legend(bool coloured) {
    std::string legend;
    for (const Look& look : {done, in_progress, failed, missing})
        legend += fmt::format("{} {}  ", look.draw(coloured), look.name);
    return legend + "| finalized";
}

}  // namespace chainkeep::cli
