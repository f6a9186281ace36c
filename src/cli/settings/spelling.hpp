#pragma once

#include <optional>
#include <string>
#include <vector>

namespace chainkeep::cli {

/// The one of `words` that `typed` is most likely a slip for, if any is near enough.
std::optional<std::string> nearest_word(std::string_view typed, const std::vector<std::string>& words);

}  // namespace chainkeep::cli
