#include "cli/verbs.hpp"
#include "cli/workload.hpp"
#include "consensus/blocks/loader.hpp"
#include "engine/catalog.hpp"
#include "engine/network.hpp"
#include "engine/sync.hpp"
#include "execution/loader.hpp"

namespace chainkeep::cli {

int transform_batch(const Options& options, const std::stop_token& stop) {
    const bool blocks = is_enabled(options, "blocks");
    Stores stores(options, stop);
    for (Store* store : stores.existing()) store->migrate(tables_of(store->layer()));

    const auto spec = stored_spec(*stores.consensus);
    const auto chain = stored_chain(*stores.execution);
    std::vector<std::unique_ptr<Loader>> loaders;
    if (blocks && spec) loaders.push_back(std::make_unique<consensus::BlocksLoader>(*spec));
    if (blocks && chain) loaders.push_back(std::make_unique<execution::BlocksLoader>(*chain));

    std::vector<Pipeline> pipelines;
    for (const auto& loader : loaders) {
        Store& store = loader->info().layer == Layer::consensus ? *stores.consensus : *stores.execution;
        const Scope scope = scope_in(store.layer(), {.derived = true, .senders = !options.skip_senders});
        pipelines.push_back(
            {*loader, store, nullptr, stores.check, scope, store.info()->chunk_size, options.worker_count()});
    }
    run_pipelines(pipelines, transform, stop);
    return 0;
}

}  // namespace chainkeep::cli
