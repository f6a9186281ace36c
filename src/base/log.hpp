#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace chainkeep::log {

enum class Level : uint8_t { debug, info, warning, error };

/// Sends lines of `level` and above to stderr.
void set_level(Level level);
/// Has each line made by `format`, from its level's name and its text. Call it before any thread starts.
using Format = std::string (*)(std::string_view, std::string_view);
void set_format(Format format);
bool has_format();

void write(Level level, std::string_view line);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace chainkeep::log
