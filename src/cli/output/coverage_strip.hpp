#pragma once

#include "api/status/loader_status.hpp"

namespace chainkeep::cli {

/// A loader's coverage of `range` in `width` cells, each showing the worst of what it stands for, with a bar after
/// the last finalized cell. Each state has a character of its own as well as a colour.
std::string coverage_strip(const api::Tally& tally, Range range, std::optional<Position> finalized, size_t width,
                           bool coloured);
std::string strip_legend(bool coloured);

}  // namespace chainkeep::cli
