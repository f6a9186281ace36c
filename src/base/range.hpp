#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

namespace chainkeep {

/// A place in a chain: a slot in the consensus layer, a block number in the execution layer.
using Position = uint64_t;

/// Above every real position, and low enough that rounding it up to a grid cannot overflow.
inline constexpr Position no_end = std::numeric_limits<int64_t>::max();

/// The positions from `begin` up to, but not including, `end`.
struct Range {
    Position begin = 0;
    Position end = 0;

    bool empty() const { return end <= begin; }
    uint64_t size() const { return empty() ? 0 : end - begin; }
    bool contains(Position position) const { return begin <= position && position < end; }
    bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
    bool overlaps(Range other) const { return !clip(other).empty(); }
    Range clip(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
    Range hull(Range other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }

    auto operator<=>(const Range&) const = default;
};

inline constexpr Range all_positions{0, no_end};

/// The position that is `distance` earlier, or 0 if there is none.
inline Position back_from(Position position, uint64_t distance) {
    return position - std::min(position, distance);
}

/// The cell that holds `position`, on a grid of cells `size` wide.
inline Range cell_of(Position position, uint64_t size) {
    const Position begin = position - position % size;
    return {begin, begin + size};
}

/// The whole cells that a range, which is not empty, touches.
inline Range cells_over(Range range, uint64_t size) {
    return cell_of(range.begin, size).hull(cell_of(range.end - 1, size));
}

/// `range`, cut at each line of a grid of cells `size` wide.
std::vector<Range> split_on_grid(Range range, uint64_t size);

/// The first of `range` for which `holds`, given that it then holds for the rest; else the range's end.
Position bisect(Range range, auto&& holds) {
    while (!range.empty()) {
        const Position middle = range.begin + range.size() / 2;
        holds(middle) ? range.end = middle : range.begin = middle + 1;
    }
    return range.begin;
}

/// A set of positions, kept as the fewest ranges.
class RangeSet {
  public:
    RangeSet() = default;
    explicit RangeSet(Range range) { add(range); }

    void add(Range range);
    void remove(Range range);
    void add(const RangeSet& other);
    void remove(const RangeSet& other);
    RangeSet clip(Range range) const;
    RangeSet clip(const RangeSet& other) const;

    bool empty() const { return ends_.empty(); }
    bool contains(Position position) const;
    uint64_t size() const;
    Range front() const { return {ends_.begin()->first, ends_.begin()->second}; }
    Range back() const { return {ends_.rbegin()->first, ends_.rbegin()->second}; }
    Range hull() const { return empty() ? Range{} : front().hull(back()); }
    std::vector<Range> ranges() const;

    bool operator==(const RangeSet&) const = default;

  private:
    std::map<Position, Position> ends_;
};

}  // namespace chainkeep
