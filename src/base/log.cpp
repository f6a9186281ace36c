#include "base/log.hpp"

#include <array>
#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

namespace chainkeep::log {
namespace {

Format own_format = nullptr;

spdlog::level::level_enum to_spdlog(Level level) {
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    return levels.at(std::to_underlying(level));
}

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        spdlog::logger made("chainkeep", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
        // On a terminal, a line first wipes the progress bar, which then draws itself below.
        made.set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\033[K%^%l%$ %v" : "%Y-%m-%dT%TZ %l %v",
                         spdlog::pattern_time_type::utc);
        return made;
    }();
    return instance;
}

}  // namespace

void set_level(Level level) {
    logger().set_level(to_spdlog(level));
}

void set_format(Format format) {
    own_format = format;
    logger().set_pattern("%v");
}

bool has_format() {
    return own_format != nullptr;
}

void write(Level level, std::string_view line) {
    const auto name = spdlog::level::to_string_view(to_spdlog(level));
    logger().log(to_spdlog(level), has_format() ? own_format({name.data(), name.size()}, line) : std::string(line));
}

}  // namespace chainkeep::log
