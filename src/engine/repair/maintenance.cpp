#include "engine/repair/maintenance.hpp"

#include "engine/follow/reorg.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/failures.hpp"

namespace chainkeep {
namespace {

/// A job takes in whole spans, so one that reaches past the node's head cannot be fetched again.
Position fetchable_end(Store& store, const LoaderInfo& loader, const ChainView& view) {
    const auto span =
        loader.is_chain() && !loader.is_sparse ? store.last_completed(loader, Stage::load, view.end()) : std::nullopt;
    return span && span->range.end > view.end() ? span->range.begin : view.end();
}

RangeSet ranges_to_mend(const Indexer& indexer, const LayerReport& report, const Loader& loader, const Bounds& bounds,
                        Mend what) {
    RangeSet ranges(what == Mend::everything ? stored_within(report.of(loader.name()), bounds) : Range{});
    if (!bounds.start || !bounds.end) ranges.remove(report.coverage.unwanted(loader.name()));
    for (const Finding& finding : find_problems(indexer.store, indexer.catalogue, report, loader, bounds)) {
        if (finding.is_fault()) ranges.add(finding.range);
    }
    return ranges;
}

/// Where the user has named both ends of a range, what was left out of it is wanted after all.
void ask_again_for(Store& store, const Coverage& coverage, const Loader& loader, const RangeSet& ranges) {
    for (const Range range : coverage.unwanted(loader.name()).clip(ranges).ranges())
        store.commit(Ask{loader.name(), loader.units_of(range), 0, Ask::Revives::rows});
}

}  // namespace

std::vector<Finding> check(StoreReader& store, const Catalogue& catalogue, const Target& target) {
    const LayerReport report(store, catalogue, Records::chunks, store.requests());
    std::vector<Finding> found;
    for (const Loader* loader : target.loaders)
        found.append_range(find_problems(store, catalogue, report, *loader, target.bounds));
    return found;
}

Range stored_within(const LoaderReport& report, const Bounds& bounds) {
    return bounds.start && bounds.end ? bounds.range() : report.extent().clip(bounds.range());
}

void fix(Indexer& indexer, const Target& target, Mend what, const RetryBudget& budget) {
    if (target.loaders.empty()) return;
    Store& store = indexer.store;
    const bool is_forced = what == Mend::everything;
    // What has left the chain must go as a reorg, and not chunk by chunk. Below finality only force may replace it.
    const bool may_replace = is_forced && std::ranges::contains(target.loaders, &indexer.chain());
    std::optional<ChainView> view;
    if (indexer.source != nullptr)
        view = Reconciler(indexer, may_replace ? target.bounds.range() : Range{})
                   .catch_up({}, indexer.source->view(), budget);

    Failures failures;
    if (!is_forced) failures.collect([&] { serve_requests(indexer, budget); });
    for (const Loader* loader : target.loaders) {
        // Each is looked at only now, as mending its inputs may have made more of it possible.
        const LayerReport report(store, indexer.catalogue);
        const RangeSet ranges = ranges_to_mend(indexer, report, *loader, target.bounds, what);
        const Position end = view ? fetchable_end(store, loader->info(), *view) : no_end;
        if (is_forced && !report.of(loader->name()).loaded.clip({end, no_end}).clip(ranges).empty()) {
            failures.add(fmt::format("the node is behind the store, so {} is kept as it is from {} {} on",
                                     loader->name(), unit_of(store.layer()), end));
        }
        ask_again_for(store, report.coverage, *loader, ranges.clip({0, end}));
        failures.collect([&] {
            rework(indexer, *loader, ranges.clip({0, end}), is_forced ? Redo::all : Redo::nothing,
                   view ? view->settled_end() : no_end, budget);
        });
    }
    failures.throw_if_any();
}

void reprocess(Indexer& indexer, const Target& target, const RetryBudget& budget) {
    Failures failures;
    for (const Loader* loader : target.loaders) {
        const RangeSet loaded = indexer.store.coverage().completed(loader->name(), Stage::load);
        failures.collect(
            [&] { rework(indexer, *loader, loaded.clip(target.bounds.range()), Redo::derived, no_end, budget); });
    }
    failures.throw_if_any();
}

std::vector<Finding> forget(Store& store, const Catalogue& catalogue, const Target& target, Status status) {
    std::vector<Finding> forgotten = check(store, catalogue, target);
    std::erase_if(forgotten, [&](const Finding& finding) {
        return finding.problem != (status == Status::failed ? Problem::failed : Problem::unavailable);
    });
    for (const Finding& finding : forgotten)
        store.commit(MarkUndone{&catalogue.find(finding.loader)->info(), finding.range});
    return forgotten;
}

void mend_records(Store& store) {
    if (store.recount() != store.coverage()) store.commit(Recount{});
    for (const Run& run : store.coverage().runs()) {
        if (run.completed(Stage::load) && !store.checkpoint(run.loader))
            store.commit(MoveStart{run.loader, run.range.begin});
    }
}

}  // namespace chainkeep
