#include "engine/repair/rework.hpp"

#include <ranges>

#include "base/log.hpp"
#include "engine/catalog.hpp"
#include "engine/datasets.hpp"
#include "engine/history.hpp"
#include "engine/repair/report.hpp"
#include "engine/run/failures.hpp"

namespace chainkeep {
namespace {

std::optional<Scope> scope_near(Store& store, const LoaderInfo& loader, Stage stage, Position position) {
    auto span = store.last_completed(loader.name, stage, position + 1);
    if (!span) span = store.last_completed(loader.name, stage, no_end);
    return span.transform([](const Span& found) { return found.scope; });
}

}  // namespace

std::vector<Stretch> stretches_of(Store& store, const LoaderInfo& loader, Range range) {
    if (range.empty()) return {};
    const auto derived = scope_near(store, loader, Stage::transform, range.begin);
    Scope loaded = scope_near(store, loader, Stage::load, range.begin)
                       .value_or(derived.value_or(Scope{.snapshots = {.daily = true}}) | Scope{.raw = true});
    bool senders = !derived || derived->senders;
    // Each stage's spans come in order, so only where one differs from the last is kept.
    std::map<Position, std::optional<Scope>> loaded_from{{range.begin, loaded}};
    std::map<Position, bool> senders_from{{range.begin, senders}};
    store.visit_spans(loader.name, range, [&](const Span& span) {
        const Position begin = std::max(span.range.begin, range.begin);
        if (span.completed(Stage::load) && span.scope != loaded_from.rbegin()->second) loaded_from[begin] = span.scope;
        if (span.completed(Stage::transform) && span.scope.senders != senders_from.rbegin()->second)
            senders_from[begin] = span.scope.senders;
    });
    for (const Position cut : senders_from | std::views::keys) loaded_from.try_emplace(cut);

    std::vector<Stretch> stretches;
    for (const auto& [begin, scope] : loaded_from) {
        if (!stretches.empty()) stretches.back().range.end = begin;
        loaded = scope.value_or(loaded);
        if (senders_from.contains(begin)) senders = senders_from.at(begin);
        stretches.push_back({{begin, range.end},
                             {.raw = loaded.raw,
                              .derived = true,
                              .senders = senders && loader.is_chain(),
                              .snapshots = loaded.snapshots,
                              .validators = loaded.validators}});
        if (loader.is_chain()) stretches.back().scope.snapshots = {};
    }
    return stretches;
}

void with_work(const Pipeline& pipeline, const LoaderInfo& loader, const Scope& scope, Redo redo, Position settled_end,
               const std::function<void(const Work&)>& use) {
    if (const consensus::Dataset* dataset = dataset_of(loader))
        return pipeline.datasets->with_work(*dataset, scope, redo, settled_end, use);
    Pipeline own = pipeline;
    own.scope = scope;
    if (redo == Redo::derived) own.source = nullptr;
    Goal goal = own.goal(/*retry_unavailable=*/redo == Redo::all);
    goal.redo = redo;
    use(own.work(goal));
}

void rework(const Pipeline& pipeline, const LoaderInfo& loader, const RangeSet& ranges, Redo redo, Position settled_end,
            Progress& progress, const RetryBudget& budget) {
    Failures failures;
    for (const Range range : ranges.ranges()) {
        for (const Stretch& stretch : stretches_of(pipeline.store, loader, range)) {
            failures.collect(loader.is_chain() ? "" : loader.name, [&] {
                if (loader.is_chain() && redo == Redo::nothing && pipeline.source != nullptr) {
                    Pipeline own = pipeline;
                    own.scope = stretch.scope;
                    return fill_history(own, stretch.range, /*asked=*/false, progress, budget);
                }
                with_work(pipeline, loader, stretch.scope, redo, settled_end,
                          [&](const Work& work) { backfill(work, RangeSet(stretch.range), progress, budget); });
            });
        }
    }
    failures.throw_if_any();
}

void serve_requests(const Pipeline& pipeline, Progress& progress, const RetryBudget& budget) {
    Failures failures;
    const Requests requests = pipeline.store.requests();
    for (const LoaderInfo* loader : loaders_of(pipeline.store.layer())) {
        const auto asked = requests.find(loader->name);
        if (asked == requests.end()) continue;
        const LoaderReport stored = report(pipeline.store, *loader);
        RangeSet ranges = asked->second.clip(stored.loaded);
        if (ranges.empty()) continue;
        log::info("transformer_progress asks for {} of {} to be derived again", describe(loader->layer, ranges.hull()),
                  loader->name);
        // Only a node has the replies that were not kept.
        const RangeSet to_fetch = pipeline.source != nullptr ? ranges.clip(stored.without_raw) : RangeSet();
        ranges.remove(to_fetch);
        failures.collect("", [&] { rework(pipeline, *loader, ranges, Redo::derived, no_end, progress, budget); });
        failures.collect("", [&] { rework(pipeline, *loader, to_fetch, Redo::all, no_end, progress, budget); });
    }
    failures.throw_if_any();
}

}  // namespace chainkeep
