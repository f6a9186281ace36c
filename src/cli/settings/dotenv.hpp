#pragma once

#include <map>
#include <string>
#include <string_view>

namespace chainkeep::cli {

/// Gives a variable's value, which is empty if it is not set.
using Environment = std::string (*)(const std::string& name);

/// Reads `NAME=value` lines, with `export`, quotes and comments as shells have them. Names come back in upper case.
/// Outside single quotes, `${NAME}` stands for that variable, or else for an earlier line's value.
/// Throws UsageError with the line's number, and never its text, which may hold a key.
std::map<std::string, std::string> parse_dotenv(
    std::string_view text, Environment environment = [](const std::string& /*name*/) { return std::string(); });

/// Adds the settings of `./.env`, if there is one, to those of the environment. Call it before any thread starts.
void load_dotenv();

}  // namespace chainkeep::cli
