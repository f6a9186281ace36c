#include "consensus/books/calendar.hpp"

namespace chainkeep::consensus {
namespace {

/// No chain gets this far, and the time of a later slot could overflow.
constexpr Position never = Position{1} << 36;

}  // namespace

Timestamp Calendar::midnight_before(Position slot) const {
    return {spec_.time_of(Slot{slot}).unix_seconds / day_seconds * day_seconds};
}

Range Calendar::day_of(Position slot) const {
    if (slot >= never) return {never, no_end};
    const Timestamp midnight = midnight_before(slot);
    return {std::to_underlying(spec_.first_slot_from(midnight)),
            std::to_underlying(spec_.first_slot_from({midnight.unix_seconds + day_seconds}))};
}

std::vector<Range> Calendar::days_closing_in(Range range) const {
    std::vector<Range> days;
    for (Range day = day_of(range.begin); day.end <= range.end; day = day_of(day.end)) days.push_back(day);
    return days;
}

Range Calendar::whole_days_in(Range range) const {
    if (range.empty()) return {};
    const Range first = day_of(range.begin);
    return {first.begin == range.begin ? first.begin : first.end,
            range.end >= never ? no_end : day_of(range.end).begin};
}

Range Calendar::days_over(Range range) const {
    return range.empty() ? Range{} : day_of(range.begin).hull(day_of(range.end - 1));
}

Range Calendar::with_margins(Range days) const {
    if (days.empty()) return {};
    const uint64_t epoch = spec_.slots_per_epoch();
    const Range epochs = cells_over(days, epoch);
    return {back_from(epochs.begin, 2 * epoch), std::min(epochs.end + epoch, no_end)};
}

Range Calendar::days_within(Range known) const {
    const uint64_t epoch = spec_.slots_per_epoch();
    // The day of genesis has no day before it to open with.
    const Position first = known.begin == 0 ? 1 : cell_of(known.begin - 1, epoch).end + 2 * epoch;
    return whole_days_in({first, back_from(cell_of(known.end, epoch).begin, epoch)});
}

Range Calendar::days_reading(Range changed) const {
    if (changed.empty()) return {};
    const uint64_t epoch = spec_.slots_per_epoch();
    const Range epochs = cells_over(changed, epoch);
    return days_over({back_from(epochs.begin, epoch), std::min(epochs.end + 2 * epoch, no_end)});
}

}  // namespace chainkeep::consensus
