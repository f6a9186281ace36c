#include "engine/repair/maintenance.hpp"

#include "engine/catalog.hpp"
#include "engine/follow/reorg.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/stored_chain.hpp"

namespace chainkeep {
namespace {

/// A job takes in whole spans, so one that reaches past the node's head cannot be fetched again.
Position fetchable_end(Store& store, const LoaderInfo& loader, const ChainView& view) {
    const auto span = loader.is_chain() ? store.last_completed(loader.name, Stage::load, view.end()) : std::nullopt;
    return span && span->range.end > view.end() ? span->range.begin : view.end();
}

}  // namespace

std::vector<Finding> check(Store& store, const Target& target) {
    std::vector<Finding> found;
    const Requests requests = store.requests();
    for (const LoaderInfo* loader : target.loaders)
        found.append_range(find_problems(store, report(store, *loader, requests), target.bounds));
    return found;
}

RangeSet stored_within(Store& store, const LoaderInfo& loader, const Bounds& bounds) {
    const Range extent = report(store, loader).extent();
    if (bounds.start && bounds.end) return RangeSet(bounds.range());
    return RangeSet(extent.clip(bounds.range()));
}

void fix(const Pipeline& pipeline, const Target& target, bool force, Progress& progress, const RetryBudget& budget) {
    Store& store = pipeline.store;
    // What has left the chain must go as a reorg, and not chunk by chunk. Below finality only force may replace it.
    const bool may_replace = force && std::ranges::contains(target.loaders, &pipeline.loader.info());
    std::optional<ChainView> view;
    if (pipeline.source != nullptr) {
        view = catch_up_with_reorgs(pipeline, {}, pipeline.source->view(), budget,
                                    may_replace ? target.bounds.range() : Range{});
    }
    const Position settled_end = view ? view->settled_end() : no_end;
    Failures failures;
    if (!force) failures.collect("", [&] { serve_requests(pipeline, progress, budget); });
    for (const LoaderInfo* loader : target.loaders) {
        RangeSet ranges;
        if (force) ranges = stored_within(store, *loader, target.bounds);
        // Each is looked at only now, as mending its inputs may have made more of it possible.
        for (const Finding& finding : find_problems(store, report(store, *loader), target.bounds)) {
            if (finding.is_fault) ranges.add(finding.range);
        }
        const Position end = view ? fetchable_end(store, *loader, *view) : no_end;
        if (force && !completed(store, loader->name, Stage::load, {end, no_end}).clip(ranges).empty()) {
            failures.add(fmt::format("the node is behind the store, so {} is kept as it is from {} {} on", loader->name,
                                     unit_of(store.layer()), end));
        }
        ranges = ranges.clip(pipeline.loader.supported().clip({0, end}));
        failures.collect("", [&] {
            rework(pipeline, *loader, ranges, force ? Redo::all : Redo::nothing, settled_end, progress, budget);
        });
    }
    failures.throw_if_any();
}

void reprocess(const Pipeline& pipeline, const Target& target, Progress& progress, const RetryBudget& budget) {
    Failures failures;
    for (const LoaderInfo* loader : target.loaders) {
        const RangeSet loaded = report(pipeline.store, *loader).loaded.clip(target.bounds.range());
        failures.collect("", [&] { rework(pipeline, *loader, loaded, Redo::derived, no_end, progress, budget); });
    }
    failures.throw_if_any();
}

std::vector<Finding> forget(Store& store, const Target& target, Status status) {
    std::vector<Finding> forgotten = check(store, target);
    std::erase_if(forgotten, [&](const Finding& finding) {
        return finding.problem != (status == Status::failed ? Problem::failed : Problem::unavailable);
    });
    for (const Finding& finding : forgotten)
        store.draft()->commit({.loader = find_loader(store.layer(), finding.loader), .range = finding.range});
    return forgotten;
}

void mend_records(Store& store) {
    store.drop_lost_records(tables_of(store.layer()));
    for (const LoaderInfo* loader : loaders_of(store.layer())) {
        const LoaderReport left = report(store, *loader);
        if (!left.checkpoint && !left.loaded.empty())
            store.draft()->commit({.loader = loader, .start = left.loaded.front().begin});
    }
}

}  // namespace chainkeep
