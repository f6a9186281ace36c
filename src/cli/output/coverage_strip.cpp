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
constexpr Look not_due{"not due", "-", fmt::terminal_color::bright_black};

const Look& look_of(const api::Tally& tally, Range cell) {
    const auto has = [&](const RangeSet& state) { return !state.clip(cell).empty(); };
    if (has(tally.failed)) return failed;
    if (has(tally.missing) || has(tally.unavailable)) return missing;
    if (has(tally.in_progress)) return in_progress;
    return has(tally.done) ? done : not_due;
}

}  // namespace

std::string coverage_strip(const api::Tally& tally, Range range, std::optional<Position> finalized, size_t width,
                           bool coloured) {
    width = std::min(width, range.size());
    std::string strip;
    for (size_t i = 0; i < width; ++i) {
        const Range cell{range.begin + range.size() * i / width, range.begin + range.size() * (i + 1) / width};
        strip += look_of(tally, cell).draw(coloured);
        if (finalized && cell.contains(std::min(*finalized, range.end - 1))) strip += '|';
    }
    return strip;
}

std::string strip_legend(bool coloured) {
    std::string legend;
    for (const Look& look : {done, in_progress, failed, missing, not_due})
        legend += fmt::format("{} {}  ", look.draw(coloured), look.name);
    return legend + "| finalized";
}

}  // namespace chainkeep::cli
