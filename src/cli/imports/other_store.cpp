#include <filesystem>

#include "catalogue/loaders.hpp"
#include "cli/imports/imports.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/wiring.hpp"
#include "contracts/registry.hpp"
#include "engine/import/copy.hpp"
#include "staking/stored_labels.hpp"

namespace chainkeep::cli {
namespace {

void check_source(const Stores& source, const Stores& stores) {
    for (Store* layer : source.existing()) {
        Store& target = stores.of(layer->layer());
        std::error_code not_a_folder;
        if (layer->location() == target.location() ||
            std::filesystem::equivalent(layer->location(), target.location(), not_a_folder))
            throw UsageError("--from and --store name the same store");
        check_source_network(target, {layer->info()->network_id, layer->info()->network_name});
    }
    const auto spec = stored_spec(*source.consensus).or_else([&] { return stored_spec(*stores.consensus); });
    const auto chain = stored_chain(*source.execution).or_else([&] { return stored_chain(*stores.execution); });
    if (spec && chain) check_same_network(*spec, *chain);
}

/// Those that `--loaders` names with all that they need, or else all, as far as the source has any of them.
Selection loaders_to_copy(const Options& options, StoreReader& source) {
    Selection selection;
    for (const LoaderInfo* loader : loaders_of(source.layer())) selection.push_back({loader});
    if (!options.loaders.empty()) selection = select_loaders(options, source.layer());
    const Coverage coverage = source.coverage();
    std::erase_if(selection, [&](const Selected& one) { return coverage.end_of(one.loader->name, Stage::load) == 0; });
    return selection;
}

/// Gives the store what the source's rows of validators mean: its spec, its filters and its labels.
void adopt_consensus(Store& source, Store& store, uint64_t chunk_size) {
    const auto spec = stored_spec(store).or_else([&] { return stored_spec(source); });
    if (!spec) throw Error("the store at {} lacks its network's spec", source.location());
    adopt_network(store, *spec, store.info() ? std::nullopt : std::optional(chunk_size));
    filters_of(store, &store)->add_all(*filters_of(source));
    if (const auto labels = staking::read_labels(source); !labels.empty() && staking::read_labels(store).empty())
        store.replace_whole(just(consensus::rows_of(labels)));
}

/// The same for its events. If the store has other contracts, those leave `selection`.
void adopt_execution(Store& source, Store& store, uint64_t chunk_size, Selection& selection, ImportFaults& faults) {
    adopt_network(store, *stored_chain(source), store.info() ? std::nullopt : std::optional(chunk_size));
    const auto events = std::ranges::find(selection, &execution::events_info(), &Selected::loader);
    if (events == selection.end() || copy_definitions(source, store)) return;
    faults.add(fmt::format(
        "leaving out events, as the store has other contracts than {}; give a sync the source's contracts to add them",
        source.location()));
    selection.erase(events);
}

}  // namespace

int import_store(const Options& options, const Stores& source, const std::stop_token& stop) {
    const Stores stores(options, stop);
    check_source(source, stores);
    const MetricsServer metrics(options, Metrics::off, stop);
    Wiring wiring(options, stores, nullptr);
    wiring.purpose = Purpose::importing;
    ImportFaults faults;
    for (Store* from : source.existing()) {
        Selection selection = loaders_to_copy(options, *from);
        if (selection.empty() || is_out_of_range(options, from->layer())) continue;
        Store& store = stores.of(from->layer());
        const RememberedJob theirs({}, *from);
        const uint64_t chunk_size = options.chunk_size.value_or(from->chunk_size());
        from->layer() == Layer::consensus ? adopt_consensus(*from, store, chunk_size)
                                          : adopt_execution(*from, store, chunk_size, selection, faults);
        log::info("copying the {} layer of {} from {} into {}", name_of(from->layer()), store.info()->network_name,
                  from->location(), store.location());
        theirs.copy_to(store);
        RememberedJob job(options, store);
        job.keep_last_loaders();
        job.save();
        wiring.add(from->layer(), selection, options.scope());
    }

    std::array<std::vector<Imported>, layers.size()> of_layer;
    const auto copy = [&](Indexer& indexer, const std::stop_token& group) {
        const Layer layer = indexer.store.layer();
        of_layer.at(std::to_underlying(layer))
            .append_range(copy_store(indexer, source.of(layer), options.bounds(layer).range(), faults,
                                     {options.fetch_policy().retry_seconds, group}));
    };
    wiring.run(Repeats::never, copy, stop);
    const auto results = of_layer | std::views::join | std::ranges::to<std::vector>();
    if (results.empty())
        throw Error("{} has nothing to copy for these loaders and this range", source.consensus->location());
    return print_imported(results) && faults.empty() ? 0 : 1;
}

}  // namespace chainkeep::cli
