#pragma once

#include <string>

namespace chainkeep::cli {

/// A small UTF-8 file's text, without a byte order mark. Throws UsageError.
std::string read_text_file(const std::string& path);

}  // namespace chainkeep::cli
