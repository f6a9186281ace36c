#pragma once

#include <optional>
#include <string>

namespace chainkeep::cli {

/// A small UTF-8 file's text, without a byte order mark. Throws UsageError, also if it is over `most_mb`.
std::string read_text_file(const std::string& path, std::optional<size_t> most_mb = std::nullopt);

}  // namespace chainkeep::cli
