#include "base/time.hpp"

#include <chrono>

#include <fmt/chrono.h>

namespace chainkeep {

Timestamp Timestamp::now() {
    return {std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())};
}

std::string to_iso(Timestamp time) {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(time.unix_seconds));
}

std::string to_date(Timestamp time) {
    const std::string iso = to_iso(time);
    return iso.substr(0, iso.find('T'));
}

double steady_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace chainkeep
