#include "consensus/snapshots.hpp"

#include <ranges>

namespace chainkeep::consensus {
namespace {

/// A stretch of this many slots has a snapshot in every mode.
uint64_t longest_interval(const ChainSpec& spec) {
    return std::max(spec.slots_a_day(), spec.slots_per_epoch()) + 1;
}

}  // namespace

Snapshots Snapshots::of(const LoaderOptions& options) {
    const std::string modes = option_of(options, option);
    return {modes.contains("daily"), modes.contains("epoch"), modes == "all_slots"};
}

std::string_view Snapshots::text() const {
    if (all_slots) return "all_slots";
    return daily ? (epoch ? "daily,epoch" : "daily") : (epoch ? "epoch" : "");
}

std::vector<Position> Snapshots::slots_in(Range range, const ChainSpec& spec) const {
    constexpr int64_t day_seconds = 86'400;
    const auto day_of = [&](Position slot) { return spec.time_of(Slot{slot}).unix_seconds / day_seconds; };
    std::vector<Position> slots;
    for (Position slot = range.begin; slot < range.end; ++slot) {
        if (all_slots || (epoch && slot % spec.slots_per_epoch() == 0) || (daily && day_of(slot) != day_of(slot + 1)))
            slots.push_back(slot);
    }
    return slots;
}

StoredSnapshots::StoredSnapshots(const Coverage& coverage, std::string_view loader, const ChainSpec& spec)
    : runs_(coverage.runs(loader)), spec_(spec) {
    std::erase_if(runs_, [](const Run& run) { return !run.completed(Stage::transform); });
}

std::vector<StoredSnapshot> StoredSnapshots::within(Range range) const {
    std::vector<StoredSnapshot> found;
    for (const Run& run : runs_) {
        for (const Position slot : Snapshots::of(run.scope.options).slots_in(run.range.clip(range), spec_))
            found.push_back({slot, run.scope.options});
    }
    return found;
}

std::optional<StoredSnapshot> StoredSnapshots::last_before(Position end) const {
    for (const Run& run : runs_ | std::views::reverse) {
        const Position last = std::min(end, run.range.end);
        const auto found = within(run.range.clip({back_from(last, longest_interval(spec_)), last}));
        if (!found.empty()) return found.back();
    }
    return std::nullopt;
}

std::optional<StoredSnapshot> StoredSnapshots::first_from(Position begin) const {
    for (const Run& run : runs_) {
        const Position first = std::max(begin, run.range.begin);
        const auto found = within(run.range.clip({first, first + longest_interval(spec_)}));
        if (!found.empty()) return found.front();
    }
    return std::nullopt;
}

}  // namespace chainkeep::consensus
