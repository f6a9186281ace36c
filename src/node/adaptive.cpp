#include "node/adaptive.hpp"

#include <algorithm>
#include <bit>

namespace chainkeep {

bool Feature::is_worth_trying() {
    constexpr uint64_t shortest_gap = 4;
    constexpr uint64_t longest_gap = 256;
    if (refusals_in_a_row_ < refusals_to_believe) return true;
    const uint64_t times = ++times_wanted_;
    return times % longest_gap == 0 || (times >= shortest_gap && std::has_single_bit(times));
}

void Feature::note_served() {
    was_served_ = true;
    refusals_in_a_row_ = 0;
    times_wanted_ = 0;
}

size_t BatchLimit::calls() const {
    const std::scoped_lock lock(mutex_);
    return static_cast<size_t>(limit_);
}

void BatchLimit::note(size_t size, Outcome outcome) {
    const std::scoped_lock lock(mutex_);
    const auto calls = static_cast<double>(size);
    if (outcome == Outcome::taken) {
        if (calls > largest_taken_) failures_above_that_ = 0;
        largest_taken_ = std::max(largest_taken_, calls);
        if (calls + 1 <= limit_) return;
        limit_ = limit_ < ceiling_ ? std::min(ceiling_, 2 * limit_) : std::min(largest, limit_ * 1.01 + 1.0 / 16);
        ceiling_ = std::max(ceiling_, limit_);
    } else if (size > 1) {
        limit_ = std::min(limit_, calls / 2);
        // Only the size explains a second failure of more calls than it has ever taken.
        if (outcome == Outcome::too_large || (calls > largest_taken_ && ++failures_above_that_ > 1)) ceiling_ = limit_;
    }
}

}  // namespace chainkeep
