#pragma once

#include "api/status/store_status.hpp"

namespace chainkeep::cli {

/// A heading, a line for each loader, and a few on what was left out or is not kept.
std::string layer_text(const api::LayerStatus& layer, std::string_view location, Timestamp now);
/// A strip for each loader, over all that is due.
std::string strips_text(const api::LayerStatus& layer, bool coloured);
/// One line, as in `node syncing since 2025-06-01T10:00:00Z (12m ago): ...`.
std::string verdict_text(const Verdict& verdict, Timestamp now);

}  // namespace chainkeep::cli
