#include "engine/sync.hpp"

#include "cli/selection.hpp"
#include "cli/verbs.hpp"
#include "cli/workload.hpp"
#include "engine/follow.hpp"
#include "engine/network.hpp"
#include "node/beacon.hpp"
#include "node/execution.hpp"

namespace chainkeep::cli {
namespace {

void check_bounds(const Options& options, Layer layer) {
    const Bounds bounds = options.bounds(layer);
    const std::string_view unit = unit_of(layer);
    if ((bounds.start || bounds.end) && (layer == Layer::consensus ? options.beacon_urls : options.rpc_urls).empty()) {
        throw UsageError("--start-{0} and --end-{0} need a node from {1}", unit,
                         layer == Layer::consensus ? "--beacon" : "--rpc");
    }
    if (bounds.start && bounds.since) throw UsageError("give --start-{} or --since, not both", unit);
    if (bounds.end && bounds.until) throw UsageError("give --end-{} or --until, not both", unit);
    if (bounds.since && bounds.until && bounds.until <= bounds.since)
        throw UsageError("--until must be after --since, as the end is exclusive");
    if (bounds.end && *bounds.end <= bounds.start.value_or(0)) {
        throw UsageError("--end-{0} {1} must be above --start-{0} {2}, as the end is exclusive", unit, *bounds.end,
                         bounds.start.value_or(0));
    }
}

/// The nodes of whichever layers were asked for, all of one network, which is also the store's.
struct Nodes {
    Nodes(const Options& options, Stores& stores, const std::stop_token& stop) {
        const auto beacon_urls = options.beacon_nodes();
        const auto rpc_urls = options.rpc_nodes();
        if (!beacon_urls.empty()) beacon.emplace(beacon_urls, options.fetch_policy(), options.wire, stop);
        // A chain with a beacon node follows Ethereum's rules.
        if (!rpc_urls.empty())
            rpc.emplace(rpc_urls, options.fetch_policy(), options.strict || beacon || stores.consensus->info(), stop);

        const auto spec = beacon ? beacon->spec() : stored_spec(*stores.consensus);
        const auto chain = rpc ? rpc->chain() : stored_chain(*stores.execution);
        if (beacon) check_network(*stores.consensus, network_of(*spec));
        if (rpc) check_network(*stores.execution, network_of(*chain));
        if (spec && chain) check_same_network(*spec, *chain);
        if (beacon && rpc) check_same_chain(*beacon, *rpc, stop);
    }

    std::optional<BeaconNodes> beacon;
    std::optional<ExecutionNodes> rpc;
};

int fill(const Options& options, const Scope& scope, bool following, const std::stop_token& stop) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const Selection selection = select_loaders(options, {"rewards", "validators"});
    if (options.beacon_urls.empty() && (!options.validators.empty() || !selection.execution_blocks))
        throw UsageError("these loaders need a node from --beacon");
    Stores stores(options, stop);
    Nodes nodes(options, stores, stop);

    std::vector<Pipeline> pipelines;
    const auto add = [&](const Loader& loader, Store& store, Source& source, const StoreInfo& info) -> Pipeline& {
        log::info("indexing the {} layer of {} into {}", name_of(store.layer()), info.network_name, store.location());
        return pipelines.emplace_back(loader, store, &source, stores.check, scope_in(store.layer(), scope),
                                      info.chunk_size, options.worker_count());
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
                                              narrowed, options.worker_count());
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
    try {
        run_pipelines(pipelines, work, stop);
    } catch (const Interrupted&) {
        // Being stopped is how following ends.
        if (!following) throw;
    }
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = !options.no_raw, .derived = true, .senders = !options.skip_senders}, options.follow,
                stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = true}, /*following=*/false, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = true}, /*following=*/true, stop);
}

}  // namespace chainkeep::cli
