#include "engine/sync.hpp"

#include "cli/nodes.hpp"
#include "cli/selection.hpp"
#include "cli/servers.hpp"
#include "cli/verbs.hpp"
#include "cli/workload.hpp"
#include "engine/follow.hpp"
#include "engine/network.hpp"

namespace chainkeep::cli {
namespace {

void check_bounds(const Options& options, Layer layer) {
    const Bounds bounds = options.bounds(layer);
    const std::string_view unit = unit_of(layer);
    if ((bounds.start || bounds.end) && (layer == Layer::consensus ? options.beacon_urls : options.rpc_urls).empty()) {
        throw UsageError("--start-{0} and --end-{0} need a node from {1}", unit,
                         layer == Layer::consensus ? "--beacon" : "--rpc");
    }
    options.check_bounds(layer);
}

/// What `load` takes, as beacon-indexer does, when it is given no node.
Options with_default_node(Options options) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) options.beacon_urls = {"http://localhost:5052"};
    return options;
}

int fill(const Options& options, const Scope& scope, bool following, const std::stop_token& stop) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const Selection selection = select_loaders(options, {"rewards", "validators"});
    if (options.beacon_urls.empty() && (!options.validators.empty() || !selection.execution_blocks))
        throw UsageError("these loaders need a node from --beacon");
    Stores stores(options, stop);
    const MetricsServer metrics(options, /*by_default=*/(following && !options.serve) || !scope.derived, stop);
    std::optional<ApiServer> api;
    if (options.serve) api.emplace(options, stop);
    Nodes nodes(options, stores, stop);

    std::vector<Pipeline> pipelines;
    const auto add = [&](const Loader& loader, Store& store, Source& source, const StoreInfo& info) -> Pipeline& {
        log::info("indexing the {} layer of {} into {}", name_of(store.layer()), info.network_name, store.location());
        return pipelines.emplace_back(loader, store, &source, stores.check, scope, info.chunk_size,
                                      options.fetch_policy().workers);
    };
    std::optional<Filters> filters;
    std::optional<Datasets> datasets;
    if (nodes.beacon) {
        Store& store = *stores.consensus;
        const auto validators = resolve_validators(options, &*nodes.beacon, stop);
        Pipeline& pipeline = add(nodes.beacon->blocks(), store, *nodes.beacon,
                                 adopt_network(store, nodes.beacon->spec(), options.chunk_size));
        const Scope narrowed{scope.raw, scope.derived, false, options.snapshots,
                             filters.emplace(store).id_of(validators)};
        pipeline.datasets = &datasets.emplace(store, nodes.beacon->spec(), &*nodes.beacon, *filters, selection.datasets,
                                              narrowed, options.fetch_policy().workers);
        // At the head, only the blocks can tell a reorg.
        pipeline.stores_blocks = selection.consensus_blocks || following;
    }
    if (nodes.rpc && selection.execution_blocks)
        add(nodes.rpc->blocks(), *stores.execution, *nodes.rpc,
            adopt_network(*stores.execution, nodes.rpc->chain(), options.chunk_size));

    const auto work = [&](const Pipeline& pipeline, Progress& progress, const std::stop_token& group) {
        const Bounds bounds = options.bounds(pipeline.store.layer());
        const Effort effort{options.fetch_policy().retry_seconds, group};
        following ? follow(pipeline, bounds, options.poll_ms / 1000.0, progress, effort)
                  : chainkeep::sync(pipeline, bounds, progress, effort);
    };
    if (following) return until_stopped([&] { run_pipelines(pipelines, Run::following, work, stop); });
    run_pipelines(pipelines, Run::once, work, stop);
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = !options.no_raw, .derived = true, .senders = !options.skip_senders}, options.follow,
                stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), {.raw = true}, /*following=*/false, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), {.raw = true}, /*following=*/true, stop);
}

}  // namespace chainkeep::cli
