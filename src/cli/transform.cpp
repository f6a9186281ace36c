#include "cli/selection.hpp"
#include "cli/verbs.hpp"
#include "cli/workload.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/catalog.hpp"
#include "engine/network.hpp"
#include "engine/sync.hpp"
#include "execution/loader.hpp"

namespace chainkeep::cli {

int transform_batch(const Options& options, const std::stop_token& stop) {
    select_loaders(options, {});  // Refuses a mistyped name before the store is touched.
    Stores stores(options, stop);
    for (Store* store : stores.existing()) store->migrate(tables_of(store->layer()));
    std::vector<std::string> begun;
    for (Checkpoint& checkpoint : stores.consensus->checkpoints()) begun.push_back(std::move(checkpoint.loader));
    const Selection selection = select_loaders(options, begun);

    std::vector<Pipeline> pipelines;
    const auto add = [&](const Loader& loader, Store& store) -> Pipeline& {
        const Scope scope = scope_in(store.layer(), {.derived = true, .senders = !options.skip_senders});
        return pipelines.emplace_back(loader, store, nullptr, stores.check, scope, store.chunk_size(),
                                      options.worker_count());
    };
    const auto spec = stored_spec(*stores.consensus);
    std::optional<consensus::BlocksLoader> beacon_blocks;
    std::optional<Filters> filters;
    std::optional<Datasets> datasets;
    if (spec) {
        Store& store = *stores.consensus;
        filters.emplace(store);
        // A store that was narrowed stays so unless told otherwise: all of mainnet's duties are 200 million rows a day.
        const std::string validators = options.validators.empty()
                                           ? filters->all_given()
                                           : filters->id_of(resolve_validators(options, nullptr, stop));
        Pipeline& pipeline = add(beacon_blocks.emplace(*spec), store);
        pipeline.datasets = &datasets.emplace(store, *spec, nullptr, *filters, selection.datasets,
                                              Scope{.derived = true, .validators = validators}, options.worker_count());
        pipeline.stores_blocks = selection.consensus_blocks;
    }
    const auto execution_blocks = stored_chain(*stores.execution).transform([](const execution::Chain& chain) {
        return execution::BlocksLoader(chain);
    });
    if (execution_blocks && selection.execution_blocks) add(*execution_blocks, *stores.execution);
    run_pipelines(pipelines, transform, stop);
    return 0;
}

}  // namespace chainkeep::cli
