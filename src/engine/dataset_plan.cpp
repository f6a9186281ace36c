#include "engine/dataset_plan.hpp"

#include <algorithm>

#include "engine/run/stored_chain.hpp"

namespace chainkeep {

Range DatasetPlan::units_of(Range range) const {
    range = range.clip({spec.start_of(dataset.since), spec.known_slots().end});
    return range.empty() ? Range{} : cells_over(range, dataset.unit(spec));
}

Goal DatasetPlan::goal() const {
    // A derived dataset has no replies: its inputs are to it what a node is to the others.
    Goal goal{&dataset.info, scope, has_node || !dataset.asks_a_node(), retry_unavailable, redo};
    // Without a node, replies are derived as wide as they were fetched.
    if (!goal.has_node) return goal;
    goal.is_wide_enough = [this](const Span& span) {
        return (span.scope.snapshots | scope.snapshots) == span.scope.snapshots &&
               filters.covers(span.scope.validators, scope.validators);
    };
    return goal;
}

RangeSet DatasetPlan::possible(Range range) const {
    const uint64_t unit = dataset.unit(spec);
    // The units that begin in a range and end, with all that they reach, before its end.
    const auto whole_within = [&](Range known, uint64_t reach) {
        const Position end = back_from(known.end, reach);
        return Range{cell_of(known.begin + unit - 1, unit).begin, end == 0 ? 0 : cell_of(end - 1, unit).end};
    };
    if (has_node && dataset.asks_a_node() && range.end + dataset.reach(spec) > settled_end) {
        const auto top = store.last_completed("blocks", Stage::load, no_end);
        range = range.clip(whole_within({0, std::max(settled_end, top ? top->range.end : 0)}, dataset.reach(spec)));
    }
    RangeSet result(range);
    for (const std::string_view input : dataset.inputs) {
        const uint64_t reach = input == "blocks" ? dataset.reach(spec) : unit - 1;
        RangeSet without_input(range);
        const Stage stage = dataset.asks_a_node() ? Stage::load : Stage::transform;
        for (const Range run : completed(store, input, stage, {range.begin, range.end + reach}).ranges())
            without_input.remove(whole_within(run, reach));
        result.remove(without_input);
    }
    return result;
}

RangeSet DatasetPlan::lacking(Range range) const {
    range = units_of(range);
    return range.empty() ? RangeSet() : due_ranges(store, goal(), range);
}

RangeSet DatasetPlan::due(Range range) const {
    RangeSet due = lacking(range);
    if (due.empty()) return due;
    return due.clip(possible(due.hull()));
}

Scope DatasetPlan::united(Scope wanted, const std::vector<Span>& basis) const {
    for (const Span& span : basis) {
        wanted = wanted | span.scope;
        wanted.validators = filters.unite(wanted.validators, span.scope.validators);
    }
    return wanted;
}

/// A job ends where the stored scope changes, so that it widens no more than it must.
std::optional<Job> DatasetPlan::next_job(Range piece) const {
    const RangeSet left = due(piece);
    if (left.empty()) return std::nullopt;
    Job job{.from = Job::From::node, .range = left.front()};
    const std::vector<Span> spans = store.spans(dataset.info.name, job.range);
    const auto loaded_at = [&](Position position) -> std::optional<Scope> {
        const auto found = std::ranges::find_if(
            spans, [&](const Span& span) { return span.completed(Stage::load) && span.range.contains(position); });
        return found == spans.end() ? std::nullopt : std::optional(found->scope);
    };
    const auto loaded = loaded_at(job.range.begin);
    for (const Span& span : spans) {
        for (const Position edge : {span.range.begin, span.range.end}) {
            if (edge > job.range.begin && edge < job.range.end && loaded_at(edge) != loaded) job.range.end = edge;
        }
    }
    job.basis = completed_within(spans, job.range);

    const Goal wanted = goal();
    if (loaded && redo != Redo::all && dataset.asks_a_node() &&
        (!has_node || (loaded->raw && wanted.is_wide_enough({.scope = *loaded})))) {
        job.from = Job::From::raw_table;
        job.scope = *loaded;
        job.scope.raw = false;
        job.scope.derived = true;
    } else {
        job.scope = united(scope, job.basis);
    }
    return job;
}

}  // namespace chainkeep
