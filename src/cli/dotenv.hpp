#pragma once

#include <map>
#include <string>
#include <string_view>

namespace chainkeep::cli {

/// Reads `NAME=value` lines, with `export`, quotes and comments as shells have them. Names come back in upper case.
/// Throws UsageError with the line's number, and never its text, which may hold a key.
std::map<std::string, std::string> parse_dotenv(std::string_view text);

/// Adds the settings of `./.env`, if there is one, to those of the environment. Call it before any thread starts.
void load_dotenv();

}  // namespace chainkeep::cli
