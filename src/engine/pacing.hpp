#pragma once

#include <algorithm>

namespace chainkeep {

/// How long to wait before another look at the whole store, after one that found nothing to do and took
/// `look_seconds`. That grows with the store, and the looks are kept to a small share of the time.
inline double seconds_between_looks(double look_seconds, double least, double most) {
    return std::clamp(20 * look_seconds, least, most);
}

}  // namespace chainkeep
