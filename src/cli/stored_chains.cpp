#include "cli/stored_chains.hpp"

#include "engine/catalog.hpp"
#include "engine/network.hpp"

namespace chainkeep::cli {

StoredChains::StoredChains(const Options& options, Stores& stores, Nodes* nodes, const Selection& selection,
                           const Scope& scope, const std::stop_token& stop)
    : spec_(stored_spec(*stores.consensus)) {
    const auto chain = selection.execution_blocks ? stored_chain(*stores.execution) : std::nullopt;
    const uint32_t workers = options.worker_count(spec_ && chain ? 2 : 1);
    const auto add = [&](const Loader& loader, Store& store, Source* source) -> Pipeline& {
        const Scope of_blocks{scope.raw, scope.derived, scope.senders};
        return pipelines.emplace_back(loader, store, source, stores.check, of_blocks, store.chunk_size(), workers);
    };
    if (spec_) {
        Store& store = *stores.consensus;
        BeaconNodes* beacon = nodes != nullptr && nodes->beacon ? &*nodes->beacon : nullptr;
        filters_.emplace(store);
        note_forks(*spec_);
        Scope narrowed{scope.raw, scope.derived, false, scope.snapshots};
        // A store that was narrowed stays so unless told otherwise: all of mainnet's duties are 200 million rows a day.
        if (!selection.datasets.empty()) {
            narrowed.validators = options.validators.empty()
                                      ? filters_->all_given()
                                      : filters_->id_of(resolve_validators(options, beacon, stop).filter());
        }
        Pipeline& pipeline = add(beacon_blocks_.emplace(*spec_), store, beacon);
        pipeline.datasets = &datasets_.emplace(store, *spec_, beacon, *filters_, selection.datasets, narrowed, workers);
        pipeline.stores_blocks = selection.consensus_blocks;
    }
    if (chain)
        add(execution_blocks_.emplace(*chain), *stores.execution,
            nodes != nullptr && nodes->rpc ? &*nodes->rpc : nullptr);
}

void check_target(const Options& options) {
    named_loaders(options);
    for (const Layer layer : layers) options.check_bounds(layer);
}

Target target_of(const Options& options, Store& store) {
    const auto is_bounded = [&](Layer layer) {
        return options.bounds(layer).range() != all_positions || options.bounds(layer).start;
    };
    Target target{.bounds = options.bounds(store.layer())};
    if (!is_bounded(store.layer()) && std::ranges::any_of(layers, is_bounded)) return target;
    auto named = named_loaders(options);
    if (named.contains("validators") && store.checkpoint("validator_changes")) named.emplace("validator_changes");
    target.loaders = named.empty() ? begun_loaders(store) : loaders_of(store.layer());
    std::erase_if(target.loaders,
                  [&](const LoaderInfo* loader) { return !named.empty() && !named.contains(loader->name); });
    return target;
}

}  // namespace chainkeep::cli
