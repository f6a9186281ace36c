#include "engine/plan/plan.hpp"

#include <algorithm>

namespace chainkeep {
namespace {

bool is_current(const Span& span, const Goal& goal) {
    return goal.redo == Redo::nothing && span.completed(Stage::transform) &&
           span.loader_version == goal.loader->version && (span.scope.senders || !goal.scope.senders) &&
           goal.is_wide_enough(span);
}

/// Derives the part of `due` that is in `loaded`, and in the like spans that follow it. It reads out to the nearest
/// edges of spans, which know their hashes.
Job plan_derive(const Goal& goal, Range due, Span loaded, const std::vector<Span>& spans) {
    for (const Span& next : spans) {
        if (!next.completed(Stage::load) || next.range.begin != loaded.range.end || next.range.begin >= due.end ||
            next.scope != loaded.scope || next.edges.parent != loaded.edges.last)
            continue;
        loaded.range.end = next.range.end;
        loaded.edges.last = next.edges.last;
        loaded.edges.payloads = loaded.edges.payloads.then(next.edges.payloads);
    }
    Job job{
        .from = Job::From::raw_table, .range = due.clip(loaded.range), .input = loaded.range, .edges = loaded.edges};
    for (const Span& span : spans) {
        if (!is_current(span, goal) || !span.range.overlaps(job.input)) continue;
        if (span.range.end <= due.begin) {
            job.input.begin = span.range.end;
            job.edges.begin_after(span.edges);
        } else {
            job.input.end = span.range.begin;
            job.edges.end_before(span.edges);
        }
    }
    job.basis = completed_within(spans, job.range);
    job.scope = widened(goal.scope, job.basis);
    job.scope.raw = false;
    return job;
}

}  // namespace

Scope widened(Scope scope, const std::vector<Span>& basis) {
    for (const Span& span : basis) scope = scope | span.scope;
    return scope;
}

Job Job::up_to(Position end) const {
    Job part = *this;
    part.range.end = end;
    part.basis = completed_within(basis, part.range);
    return part;
}

void DueRanges::add(const Span& span) {
    if (goal_.redo != Redo::all && span.completed(Stage::load) && (span.scope.raw || !goal_.scope.raw) &&
        goal_.is_wide_enough(span))
        loaded_.add(span.range);
    if (is_current(span, goal_)) derived_.add(span.range);
    if (span.status == Status::unavailable && !goal_.retry_unavailable) unavailable_.add(span.range);
}

RangeSet DueRanges::within(Range range) const {
    RangeSet due;
    if (goal_.has_node) {
        due.add(range);
        due.remove(loaded_);
        due.remove(unavailable_);
    }
    if (goal_.scope.derived) {
        RangeSet underived = loaded_.clip(range);
        underived.remove(derived_);
        due.add(underived);
    }
    return due;
}

RangeSet due_ranges(Store& store, const Goal& goal, Range range) {
    DueRanges due(goal);
    store.visit_spans(goal.loader->name, range, [&](const Span& span) { due.add(span); });
    return due.within(range);
}

std::optional<Job> plan_job(const Goal& goal, Range piece, const std::vector<Span>& spans) {
    DueRanges folded(goal);
    for (const Span& span : spans) folded.add(span);
    const RangeSet due = folded.within(piece);
    if (due.empty()) return std::nullopt;

    Range range = due.front();
    if (goal.redo == Redo::all) return plan_refetch(goal.scope, range, spans);
    for (const Span& span : spans) {
        if (!span.completed(Stage::load) || !span.range.overlaps(range)) continue;
        if (!span.range.contains(range.begin)) {
            range.end = span.range.begin;
        } else if (span.scope.raw || !goal.has_node) {
            return plan_derive(goal, range, span, spans);
        } else {
            range = span.range;
        }
    }
    return plan_refetch(goal.scope, range, spans);
}

Job plan_refetch(const Scope& scope, Range range, const std::vector<Span>& spans) {
    Job job{.from = Job::From::node, .range = range};
    for (const Span& span : spans) {
        if (span.completed(Stage::load) && span.range.overlaps(range)) job.range = job.range.hull(span.range);
    }
    job.basis = completed_within(spans, job.range);
    job.scope = widened(scope, job.basis);
    return job;
}

}  // namespace chainkeep
