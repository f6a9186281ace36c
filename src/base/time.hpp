#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace chainkeep {

/// The end of the year 9999, past which readers refuse a timestamp.
inline constexpr uint64_t last_unix_second = 253'402'300'799;

/// A moment, to the second.
struct Timestamp {
    int64_t unix_seconds = 0;

    static Timestamp now();

    auto operator<=>(const Timestamp&) const = default;
};

/// As in `2020-12-01T12:00:23Z`.
std::string to_iso(Timestamp time);
/// As in `2020-12-01`.
std::string to_date(Timestamp time);

/// Seconds on a clock that never jumps, for time-outs and rates.
double steady_seconds();

}  // namespace chainkeep
