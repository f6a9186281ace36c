#include "cli/loaders.hpp"
#include "cli/progress_display.hpp"
#include "cli/verbs.hpp"
#include "engine/network.hpp"
#include "node/beacon.hpp"

namespace chainkeep::cli {
namespace {

void check_bounds(Bounds bounds, Layer layer) {
    if (bounds.end && *bounds.end <= bounds.start.value_or(0)) {
        throw UsageError("--end-{0} {1} must be above --start-{0} {2}, as the end is exclusive", unit_of(layer),
                         *bounds.end, bounds.start.value_or(0));
    }
}

int fill(const Options& options, Scope scope, const std::stop_token& stop) {
    check_bounds(options.slots, Layer::consensus);
    const bool blocks = is_enabled(options, "blocks");
    if (options.beacon_urls.empty()) throw UsageError("give a node with --beacon URL, or set BEACON_NODE_URL");
    const auto store = open_store(options.store, Layer::consensus);

    BeaconNodes nodes(options.beacon_nodes(), options.fetch_policy(), options.wire, stop);
    const StoreInfo info = adopt_network(*store, nodes.spec(), options.chunk_size);
    if (!blocks) return 0;
    log::info("indexing {} into {}", info.network_name, store->location());
    ProgressDisplay display("slots");
    chainkeep::sync({nodes.blocks(), *store, &nodes, scope, info.chunk_size}, options.slots, options.worker_count(),
                    display.progress(), stop);
    display.finish();
    return 0;
}

}  // namespace

int sync(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = !options.no_raw, .derived = true, .senders = !options.skip_senders}, stop);
}

int load_backfill(const Options& options, const std::stop_token& stop) {
    return fill(options, {.raw = true}, stop);
}

}  // namespace chainkeep::cli
