#include "engine/repair/rework.hpp"

#include "base/log.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {
namespace {

/// The scope of the completed run at or before `position`, or else of the last one.
std::optional<Scope> scope_near(const Coverage& coverage, const Loader& loader, Stage stage, Position position) {
    return coverage.last_completed(loader.name(), stage, position + 1)
        .or_else([&] { return coverage.last_completed(loader.name(), stage, no_end); })
        .transform([](const Run& run) { return run.scope; });
}

/// What no node has any more fails only a run that was told to fetch it again.
void report_loss(Runner& runner, Failures& failures) {
    const auto loss = describe_loss(runner);
    if (!loss) return;
    if (runner.goal.redo == Redo::all) {
        failures.add(*loss);
    } else {
        log::warning("{}", *loss);
    }
}

}  // namespace

std::vector<Stretch> stretches_of(const Coverage& coverage, const Loader& loader, Range range,
                                  const LoaderOptions& otherwise) {
    std::set<Position> starts{range.begin};
    for (const Run& run : coverage.runs(loader.name())) starts.insert(run.range.begin);
    std::vector<Stretch> stretches;
    for (const Position start : starts) {
        if (!range.contains(start)) continue;
        const auto loaded = scope_near(coverage, loader, Stage::load, start);
        const auto derived = scope_near(coverage, loader, Stage::transform, start);
        // A chain's options apply when its rows are derived. Any other loader's apply when it is loaded.
        const auto& with_options = loaded && !loader.info().is_chain() ? loaded : derived;
        const Scope scope{!loaded || loaded->raw, true, with_options ? with_options->options : otherwise};
        if (!stretches.empty() && stretches.back().scope == scope) continue;
        if (!stretches.empty()) stretches.back().range.end = start;
        stretches.push_back({{start, range.end}, scope});
    }
    return stretches;
}

Goal goal_of(const Indexer& indexer, const Loader& loader, const Stretch& stretch, Redo redo, Position settled_end) {
    Goal goal(indexer, loader, settled_end, redo == Redo::all ? OnUnavailable::retry : OnUnavailable::skip);
    goal.set_scope(stretch.scope);
    goal.has_source = goal.has_source && redo != Redo::derived;
    goal.redo = redo;
    return goal;
}

void rework(Indexer& indexer, const Loader& loader, const RangeSet& ranges, Redo redo, Position settled_end,
            const RetryBudget& budget) {
    if (ranges.empty()) return;
    const Coverage before = indexer.store.coverage();
    Failures failures;
    const auto fill_as_stored = [&](const Loader& of, const RangeSet& wanted, Redo how) {
        for (const Range range : wanted.ranges()) {
            for (const Stretch& stretch : stretches_of(before, of, range, indexer.scope.options)) {
                Runner runner(indexer, goal_of(indexer, of, stretch, how, settled_end));
                failures.collect([&] { fill(runner, stretch.range, budget); }, of.info().is_chain() ? "" : of.name());
                report_loss(runner, failures);
            }
        }
    };
    fill_as_stored(loader, ranges, redo);

    // Those commits may have cleared what was derived from the old rows, outside `ranges` too.
    Coverage now = indexer.store.coverage();
    for (const Loader* other : indexer.catalogue.loaders()) {
        if (other->info().kind() != LoaderKind::derived || other == &loader) continue;
        RangeSet cleared = before.completed(other->name(), Stage::load);
        if (cleared.empty()) continue;
        cleared.remove(now.completed(other->name(), Stage::load));
        if (cleared.empty() && !(other->looks_back() && other->reads(loader.info()))) continue;
        fill_as_stored(*other, other->looks_back() ? RangeSet(all_positions) : cleared, Redo::nothing);
        now = indexer.store.coverage();
    }
    failures.throw_if_any();
}

void serve_requests(Indexer& indexer, const RetryBudget& budget) {
    const Requests requests = indexer.store.requests();
    Failures failures;
    for (const Loader* loader : indexer.catalogue.loaders()) {
        const auto asked = requests.find(loader->name());
        if (asked == requests.end()) continue;
        const Coverage coverage = indexer.store.coverage();
        RangeSet ranges = asked->second.clip(coverage.completed(loader->name(), Stage::load));
        if (ranges.empty()) continue;
        log::info("transformer_progress asks for {} of {} to be derived again",
                  describe(loader->info().layer, ranges.hull()), loader->name());
        // Only a node has the replies that were not kept.
        const RangeSet to_fetch = ranges.clip(coverage.where(loader->name(), [&](const Run& run) {
            return indexer.source != nullptr && loader->info().raw != nullptr && run.completed(Stage::load) &&
                   !run.scope.raw;
        }));
        ranges.remove(to_fetch);
        failures.collect([&] { rework(indexer, *loader, ranges, Redo::derived, no_end, budget); });
        failures.collect([&] { rework(indexer, *loader, to_fetch, Redo::all, no_end, budget); });
    }
    failures.throw_if_any();
}

}  // namespace chainkeep
