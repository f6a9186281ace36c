#include "table/coverage.hpp"

#include <algorithm>
#include <utility>

namespace chainkeep {

std::string_view name_of(Stage stage) {
    return std::array{"load", "transform", "plan", "link"}.at(std::to_underlying(stage));
}

std::string_view name_of(Status status) {
    return std::array{"completed", "failed", "unavailable", "pending", "left_out", "expired", "raw_expired", "unlinked"}
        .at(std::to_underlying(status));
}

bool Run::is_like(const Run& other) const {
    const auto traits = [](const Run& run) {
        return std::tie(run.loader, run.stage, run.status, run.scope, run.loader_version, run.error);
    };
    return traits(*this) == traits(other);
}

void Coverage::add(Run run) {
    if (run.range.empty()) return;
    remove(run.loader, run.stage, run.range);
    auto next = runs_.lower_bound(run);
    if (next != runs_.end() && next->range.begin == run.range.end && next->is_like(run)) {
        run.range.end = next->range.end;
        next = runs_.erase(next);
    }
    if (next != runs_.begin() && std::prev(next)->range.end == run.range.begin && std::prev(next)->is_like(run))
        run.range.begin = runs_.extract(std::prev(next)).value().range.begin;
    runs_.insert(std::move(run));
}

void Coverage::remove(std::string_view loader, Stage stage, Range range) {
    const Run end{std::string(loader), stage, {range.end}};
    for (auto next = runs_.lower_bound(end); next != runs_.begin(); next = runs_.lower_bound(end)) {
        const auto last = std::prev(next);
        if (last->loader != loader || last->stage != stage || !last->range.overlaps(range)) return;
        Run cut = std::move(runs_.extract(last).value());
        for (const Range kept : {Range{cut.range.begin, range.begin}, Range{range.end, cut.range.end}}) {
            cut.range = kept;
            if (!kept.empty()) runs_.insert(cut);
        }
    }
}

std::vector<Run> Coverage::runs(std::string_view loader) const {
    return {runs_.lower_bound({std::string(loader)}),
            runs_.upper_bound({std::string(loader), stages.back(), {no_end}})};
}

std::vector<Run> Coverage::runs_not_in(const Coverage& other) const {
    std::vector<Run> found = runs();
    std::erase_if(found, [&](const Run& run) {
        const auto same = other.runs_.find(run);
        return same != other.runs_.end() && *same == run;
    });
    return found;
}

RangeSet Coverage::where(std::string_view loader, const std::function<bool(const Run&)>& holds) const {
    RangeSet found;
    for (const Run& run : runs(loader)) {
        if (holds(run)) found.add(run.range);
    }
    return found;
}

RangeSet Coverage::with_status(std::string_view loader, Stage stage, Status status) const {
    return where(loader, [&](const Run& run) { return run.stage == stage && run.status == status; });
}

RangeSet Coverage::planned(std::string_view loader, Status status) const {
    RangeSet found;
    for (auto run = runs_.lower_bound({std::string(loader), Stage::plan}); run != runs_.end() && run->loader == loader;
         ++run) {
        if (run->status == status) found.add(run->range);
    }
    return found;
}

RangeSet Coverage::unwanted(std::string_view loader) const {
    RangeSet found = planned(loader, Status::left_out);
    found.add(planned(loader, Status::expired));
    return found;
}

void Coverage::plan(std::string_view loader, const RangeSet& ranges, Status status) {
    for (const Range range : ranges.ranges()) add({std::string(loader), Stage::plan, range, status});
}

void Coverage::unplan(std::string_view loader, Range range, Status status) {
    for (const Range part : planned(loader, status).clip(range).ranges()) remove(loader, Stage::plan, part);
}

std::optional<Run> Coverage::last_completed(std::string_view loader, Stage stage, Position below) const {
    std::optional<Run> found;
    for (Run& run : runs(loader)) {
        if (run.completed(stage) && run.range.begin < below) found = std::move(run);
    }
    return found;
}

}  // namespace chainkeep
