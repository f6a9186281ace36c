#include "engine/run/sync.hpp"

#include "cli/nodes.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/settings/selection.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/workload.hpp"
#include "engine/follow/follow.hpp"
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

/// A layer that has no bounds of its own takes the other's.
Bounds bounds_of(Layer layer, const Options& options, Nodes& nodes) {
    Bounds bounds = options.bounds(layer);
    if (bounds.start || bounds.end || !nodes.beacon || !nodes.rpc) return bounds;
    const bool is_consensus = layer == Layer::consensus;
    const Bounds other = options.bounds(is_consensus ? Layer::execution : Layer::consensus);
    bounds.borrowed = {is_consensus ? static_cast<Source*>(&*nodes.rpc) : &*nodes.beacon, other.start, other.end};
    return bounds;
}

Scope scope_of(const Options& options, Stage last_stage) {
    const Scope scope = options.scope();
    return last_stage == Stage::load ? Scope{.raw = true, .snapshots = scope.snapshots} : scope;
}

int fill(const Options& options, Stage last_stage, bool following, const std::stop_token& stop) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const bool wants_execution = select_loaders(options, {}).execution_blocks;
    if (options.beacon_urls.empty() && (!options.validators.empty() || !wants_execution))
        throw UsageError("these loaders need a node from --beacon");
    Stores stores(options, stop);
    const MetricsServer metrics(options, /*by_default=*/(following && !options.serve) || last_stage == Stage::load,
                                stop);
    std::optional<ApiServer> api;
    if (options.serve) api.emplace(options, stop);
    Nodes nodes(options, stores, stop);

    std::vector<Pipeline> pipelines;
    const auto add = [&](const Loader& loader, Store& store, Source& source, const StoreInfo& info,
                         const RememberedJob& job) -> Pipeline& {
        log::info("indexing the {} layer of {} into {}", name_of(store.layer()), info.network_name, store.location());
        job.tell();
        const Scope scope = scope_of(job.options(), last_stage);
        return pipelines.emplace_back(loader, store, &source, stores.check,
                                      Scope{scope.raw, scope.derived, scope.senders}, info.chunk_size,
                                      options.fetch_policy().workers);
    };
    std::optional<Filters> filters;
    std::optional<Datasets> datasets;
    if (nodes.beacon) {
        Store& store = *stores.consensus;
        RememberedJob job(options, store);
        const Selection selection = select_loaders(job.options(), {"rewards", "validators"});
        const ValidatorList validators = resolve_validators(job.options(), &*nodes.beacon, stop);
        Pipeline& pipeline = add(nodes.beacon->blocks(), store, *nodes.beacon,
                                 adopt_network(store, nodes.beacon->spec(), options.chunk_size), job);
        // A daily backfill of snapshots must not become the job of the follower beside it.
        if (last_stage == Stage::load && !following) job.keep_last_loaders();
        job.save(validators);
        Scope narrowed = scope_of(job.options(), last_stage);
        narrowed.senders = false;
        narrowed.validators = filters.emplace(store).id_of(validators.filter());
        pipeline.datasets = &datasets.emplace(store, nodes.beacon->spec(), &*nodes.beacon, *filters, selection.datasets,
                                              narrowed, options.fetch_policy().workers);
        // At the head, only the blocks can tell a reorg.
        pipeline.stores_blocks = selection.consensus_blocks || following;
    }
    if (nodes.rpc && wants_execution) {
        Store& store = *stores.execution;
        RememberedJob job(options, store);
        add(nodes.rpc->blocks(), store, *nodes.rpc, adopt_network(store, nodes.rpc->chain(), options.chunk_size), job);
        job.save();
    }

    const auto work = [&](const Pipeline& pipeline, Progress& progress, const std::stop_token& group) {
        const Bounds bounds = bounds_of(pipeline.store.layer(), options, nodes);
        const RetryBudget budget{options.fetch_policy().retry_seconds, group};
        following ? follow(pipeline, bounds, options.poll_ms / 1000.0, progress, budget)
                  : chainkeep::sync(pipeline, bounds, progress, budget);
    };
    if (following) return until_stopped([&] { run_pipelines(pipelines, Run::following, work, stop); });
    run_pipelines(pipelines, Run::once, work, stop);
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, Stage::transform, options.follow, stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), Stage::load, /*following=*/false, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), Stage::load, /*following=*/true, stop);
}

}  // namespace chainkeep::cli
