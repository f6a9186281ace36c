#include "api/status/loader_status.hpp"

#include "engine/repair/rework.hpp"
#include "monitor/verdict.hpp"

namespace chainkeep::api {
namespace {

bool fills_gaps(const Intent& intent, const Loader& loader) {
    return loader.info().kind() == LoaderKind::derived ? intent.derives : intent.fetches;
}

/// A failure is a fault even while it is being tried again.
bool mends(const Intent& intent, const Loader& loader, Problem problem) {
    if (problem == Problem::gap || problem == Problem::stale_claim) return fills_gaps(intent, loader);
    return intent.derives && (problem == Problem::untransformed || problem == Problem::stale_version);
}

/// Leaves each position in the worst state that has it.
void make_disjoint(Tally& tally, Range bounds) {
    RangeSet taken;
    for (RangeSet* state : {&tally.failed, &tally.missing, &tally.done, &tally.unavailable, &tally.in_progress,
                            &tally.expired, &tally.left_out}) {
        *state = state->clip(bounds);
        state->remove(taken);
        taken.add(*state);
    }
}

}  // namespace

RangeSet Tally::due() const {
    RangeSet all;
    for (const RangeSet* state : {&done, &in_progress, &missing, &failed, &unavailable}) all.add(*state);
    return all;
}

std::optional<double> Tally::percent_done() const {
    const uint64_t whole = due().size();
    return whole > 0 ? std::optional(percent_of(done.size(), whole)) : std::nullopt;
}

std::vector<const Notice*> Assessor::writers_of(const Loader& loader) const {
    std::vector<const Notice*> found;
    for (const Notice& writer : writers_) {
        if (std::ranges::contains(writer.intent.loaders, loader.name())) found.push_back(&writer);
    }
    return found;
}

/// Nothing if it would have no row.
std::optional<std::string> Assessor::describe_gap(const Loader& loader, Range gap) const {
    return loader.describe_gap(gap, stretches_of(report_.coverage, loader, gap).front().scope.options);
}

void Assessor::add_finding(LoaderStatus& status, const Loader& loader, const Finding& finding) const {
    Tally& tally = status.tally;
    if (!finding.is_fault()) return status.findings.push_back(finding);
    RangeSet left(finding.range);
    for (const Notice* writer : writers_of(loader)) {
        if (!mends(writer->intent, loader, finding.problem)) continue;
        tally.in_progress.add(finding.range.clip(writer->intent.range));
        left.remove(writer->intent.range);
    }
    for (const Range range : left.ranges()) {
        const bool is_cut_gap = finding.problem == Problem::gap && range != finding.range;
        const auto cause = is_cut_gap ? describe_gap(loader, range) : finding.cause;
        if (!cause) continue;
        status.findings.push_back({finding.layer, finding.loader, finding.problem, range, *cause, finding.remedy});
        const bool has_failed = finding.problem == Problem::failed || finding.problem == Problem::bad_rows;
        (has_failed ? tally.failed : tally.missing).add(range);
    }
}

/// What a writer will add to a loader beside the chain, once the inputs that are due have come.
RangeSet Assessor::ahead_of(const Loader& loader, const Intent& intent) const {
    const std::string_view chain = catalogue_.chain().name();
    const Range blocks = planned_.completed(chain, Stage::load).hull();
    Range reachable = intent.range.clip(loader.supported());
    if (!blocks.empty()) reachable = reachable.clip(loader.units_within(blocks, loader.reach()));
    if (reachable.end == no_end) return {};
    RangeSet lacking = loader.with_inputs(planned_, chain).clip(reachable);
    lacking.remove(report_.of(loader.name()).loaded);
    lacking.remove(report_.coverage.unwanted(loader.name()));
    RangeSet found;
    for (const Range gap : lacking.ranges()) {
        if (loader.describe_gap(gap, loader.options_at(Stage::load, intent.options))) found.add(gap);
    }
    return found;
}

/// `taken_up` is what would be a fault but for a writer.
RangeSet Assessor::in_progress(const Loader& loader, RangeSet taken_up) const {
    const LoaderReport& report = report_.of(loader.name());
    taken_up.add(report.underived());
    taken_up.add(report.claimed.clip(report.extent()));
    const auto writers = writers_of(loader);
    // At the head, what has only just come is always being stored.
    if (!writers.empty() && std::ranges::all_of(writers, &Notice::caught_up))
        return taken_up.clip({0, report.derived.hull().end});
    for (const Notice* writer : writers) {
        if (!loader.info().is_chain() && fills_gaps(writer->intent, loader))
            taken_up.add(ahead_of(loader, writer->intent));
    }
    return taken_up;
}

void Assessor::add_to_plan(const Loader& loader, const RangeSet& ranges) {
    for (const Notice* writer : writers_of(loader)) {
        const Scope scope{.options = loader.options_at(Stage::transform, writer->intent.options)};
        for (const Range range : ranges.clip(writer->intent.range).ranges()) {
            for (const Stage stage : stages)
                planned_.add({std::string(loader.name()), stage, range, Status::completed, scope});
        }
    }
}

LoaderStatus Assessor::assess(const Loader& loader, const std::vector<Finding>& findings) {
    const LoaderReport& report = report_.of(loader.name());
    LoaderStatus status{.report = report, .raw_expired = report_.coverage.planned(loader.name(), Status::raw_expired)};
    for (const Finding& finding : findings) add_finding(status, loader, finding);

    Tally& tally = status.tally;
    tally.done = report.derived;
    tally.in_progress = in_progress(loader, tally.in_progress);
    // A loader starts where its nodes' history does, so what they had pruned before that is not due.
    const Range begun{report.checkpoint ? report.checkpoint->start : 0, no_end};
    const RangeSet unavailable = report_.coverage.with_status(loader.name(), Stage::load, Status::unavailable);
    tally.unavailable = unavailable.clip(begun);
    tally.in_progress.remove(unavailable);
    tally.left_out = report.left_out;
    tally.expired = report.below_floor;
    make_disjoint(tally, bounds_);

    add_to_plan(loader, tally.in_progress);
    return status;
}

}  // namespace chainkeep::api
