#include "engine/sync.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "cli/nodes.hpp"
#include "cli/servers.hpp"
#include "cli/settings/remembered_job.hpp"
#include "cli/settings/selection.hpp"
#include "cli/verbs/verbs.hpp"
#include "cli/wiring.hpp"
#include "engine/follow/follow.hpp"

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
    const Layer other_layer = layer == Layer::consensus ? Layer::execution : Layer::consensus;
    const Bounds other = options.bounds(other_layer);
    bounds.borrowed = {nodes.of(other_layer), other.start, other.end};
    return bounds;
}

/// Gives the store a layer's network, and adds the layer to the run.
void add_layer(Layer layer, const Options& options, Stage last_stage, const Stores& stores, Nodes& nodes,
               Wiring& wiring, const std::stop_token& stop) {
    Store& store = stores.of(layer);
    const bool is_consensus = layer == Layer::consensus;
    RememberedJob job(options, store);
    Selection selection = select_loaders(job.options(), layer, {"rewards", "validators"});
    // At the head, only the blocks can tell a reorg.
    if (options.follow && (selection.empty() || !selection.front().loader->is_chain()))
        selection.insert(selection.begin(), {loaders_of(layer).front()});
    std::optional<ValidatorList> validators;
    if (is_consensus) validators = resolve_validators(job.options(), &*nodes.beacon, stop);

    const StoreInfo info = is_consensus ? adopt_network(store, nodes.beacon->spec(), options.chunk_size)
                                        : adopt_network(store, nodes.rpc->chain(), options.chunk_size);
    log::info("indexing the {} layer of {} into {}", name_of(layer), info.network_name, store.location());
    job.tell();
    // A daily backfill of snapshots must not become the job of the follower beside it.
    if (last_stage == Stage::load && !options.follow) job.keep_last_loaders();
    job.save(validators);

    Scope scope = job.options().scope();
    if (last_stage == Stage::load) {
        scope = {.raw = true, .options = scope.options};
        scope.options.erase(std::string(execution::senders_option));
    }
    wiring.add(layer, selection, scope, validators.transform(&ValidatorList::filter));
}

int fill(const Options& options, Stage last_stage, const std::stop_token& stop) {
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const bool wants_execution = !select_loaders(options, Layer::execution).empty();
    if (options.beacon_urls.empty() && (!options.validators.empty() || !wants_execution))
        throw UsageError("these loaders need a node from --beacon");
    const Stores stores(options, stop);
    const MetricsServer metrics(
        options, (options.follow && !options.serve) || last_stage == Stage::load ? Metrics::on : Metrics::off, stop);
    std::optional<ApiServer> api;
    if (options.serve) api.emplace(options, stop);
    Nodes nodes(options, stores, stop);

    Wiring wiring(options, stores, &nodes);
    if (nodes.beacon) add_layer(Layer::consensus, options, last_stage, stores, nodes, wiring, stop);
    if (nodes.rpc && wants_execution) add_layer(Layer::execution, options, last_stage, stores, nodes, wiring, stop);

    const auto work = [&](Indexer& indexer, const std::stop_token& group) {
        const Bounds bounds = bounds_of(indexer.store.layer(), options, nodes);
        const RetryBudget budget{options.fetch_policy().retry_seconds, group};
        options.follow ? follow(indexer, bounds, options.poll_ms / 1000.0, budget)
                       : chainkeep::sync(indexer, bounds, budget);
    };
    if (options.follow) return until_stopped([&] { wiring.run(Repeats::following, work, stop); });
    wiring.run(Repeats::never, work, stop);
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, Stage::transform, stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(with_default_node(options), Stage::load, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    Options following = with_default_node(options);
    following.follow = true;
    return fill(following, Stage::load, stop);
}

}  // namespace chainkeep::cli
