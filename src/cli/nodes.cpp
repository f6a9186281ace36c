#include "cli/nodes.hpp"

#include "catalogue/network.hpp"

namespace chainkeep::cli {

Nodes::Nodes(const Options& options, const Stores& stores, const std::stop_token& stop) {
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

Source* Nodes::of(Layer layer) {
    if (layer == Layer::consensus) return beacon ? &*beacon : nullptr;
    return rpc ? &*rpc : nullptr;
}

}  // namespace chainkeep::cli
