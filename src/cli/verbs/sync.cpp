#include "cli/filling.hpp"
#include "cli/servers.hpp"
#include "cli/settings/selection.hpp"
#include "cli/verbs/verbs.hpp"
#include "net/traffic.hpp"

namespace chainkeep::cli {
namespace {

void check_bounds(const Options& options, Layer layer) {
    const Bounds bounds = options.bounds(layer);
    const std::string_view unit = unit_of(layer);
    const bool counts_back = (layer == Layer::consensus ? options.slots_back : options.blocks_back).has_value();
    if (counts_back && options.since) throw UsageError("give --since or --start-{}, not both", unit);
    if ((bounds.start || bounds.end || counts_back) &&
        (layer == Layer::consensus ? options.beacon_urls : options.rpc_urls).empty()) {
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

int check_and_fill(const Options& options, Stage last_stage, const std::stop_token& stop) {
    if (!options.contracts.empty() && options.rpc_urls.empty())
        throw UsageError(
            "contracts need a node from --rpc; with none, chainkeep transform batch decodes what the store has");
    if (options.beacon_urls.empty() && options.rpc_urls.empty()) {
        throw UsageError("give a node with --beacon URL or --rpc URL, or set BEACON_NODE_URL or ETH_RPC_URL");
    }
    for (const Layer layer : layers) check_bounds(options, layer);
    const bool wants_execution = !select_loaders(options, Layer::execution).empty();
    if (options.beacon_urls.empty() && (!options.validators.empty() || !wants_execution))
        throw UsageError("these loaders need a node from --beacon");

    if ((options.keep || options.keep_raw) && !options.follow)
        throw UsageError("--keep and --keep-raw need --follow; chainkeep prune drops old rows once");
    if (options.json && !options.dry_run)
        throw UsageError("--json needs --dry-run; --json-logs true makes the log JSON");

    const Stores stores(options, stop);
    if (options.dry_run) {
        print_estimate(options, stores, stop);
        return 0;
    }
    const MetricsServer metrics(
        options, (options.follow && !options.serve) || last_stage == Stage::load ? Metrics::on : Metrics::off, stop);
    std::optional<ApiServer> api;
    if (options.serve) api.emplace(options, stop);

    try {
        fill(options, last_stage, stores, stop);
    } catch (const traffic::BudgetSpent&) {
        throw;
    } catch (const Interrupted&) {
        // Being stopped is the one way for a follower to end.
        if (!options.follow) throw;
    }
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return check_and_fill(options, Stage::transform, stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return check_and_fill(with_default_node(options), Stage::load, stop);
}

int load_realtime(const Options& options, const std::stop_token& stop) {
    Options following = with_default_node(options);
    following.follow = true;
    return check_and_fill(following, Stage::load, stop);
}

}  // namespace chainkeep::cli
