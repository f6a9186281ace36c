#include "base/range.hpp"

namespace chainkeep {

std::vector<Range> split_on_grid(Range range, uint64_t size) {
    std::vector<Range> pieces;
    for (; !range.empty(); range.begin = pieces.back().end) pieces.push_back(cell_of(range.begin, size).clip(range));
    return pieces;
}

void RangeSet::add(Range range) {
    if (range.empty()) return;
    auto next = ends_.upper_bound(range.end);
    while (next != ends_.begin() && std::prev(next)->second >= range.begin) {
        const auto touching = std::prev(next);
        range = range.hull({touching->first, touching->second});
        ends_.erase(touching);
    }
    ends_.emplace(range.begin, range.end);
}

void RangeSet::remove(Range range) {
    if (range.empty()) return;
    add(range);
    const auto [begin, end] = *std::prev(ends_.upper_bound(range.begin));
    ends_.erase(begin);
    add({begin, range.begin});
    add({range.end, end});
}

void RangeSet::add(const RangeSet& other) {
    for (const Range range : other.ranges()) add(range);
}

void RangeSet::remove(const RangeSet& other) {
    for (const Range range : other.ranges()) remove(range);
}

RangeSet RangeSet::clip(Range range) const {
    RangeSet clipped;
    for (const auto& [begin, end] : ends_) clipped.add(range.clip({begin, end}));
    return clipped;
}

RangeSet RangeSet::clip(const RangeSet& other) const {
    RangeSet outside = *this;
    outside.remove(other);
    RangeSet inside = *this;
    inside.remove(outside);
    return inside;
}

bool RangeSet::contains(Position position) const {
    const auto next = ends_.upper_bound(position);
    return next != ends_.begin() && position < std::prev(next)->second;
}

uint64_t RangeSet::size() const {
    uint64_t total = 0;
    for (const auto& [begin, end] : ends_) total += end - begin;
    return total;
}

std::vector<Range> RangeSet::ranges() const {
    std::vector<Range> list;
    list.reserve(ends_.size());
    for (const auto& [begin, end] : ends_) list.push_back({begin, end});
    return list;
}

}  // namespace chainkeep
