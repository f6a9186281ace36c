#include "cli/nodes.hpp"

#include "catalogue/network.hpp"
#include "cli/settings/remembered_job.hpp"

namespace chainkeep::cli {
namespace {

/// Nobody will query replies that are not kept, so they come in the form that costs the node least.
consensus::Wire beacon_wire_for(const Options& job) {
    return job.beacon_wire.value_or(job.raw == false ? consensus::Wire::ssz : consensus::Wire::json);
}

/// Only JSON tells the senders, so it is the cheaper for whoever would rather not recover them.
execution::Wire rpc_wire_for(const Options& job) {
    return job.rpc_wire.value_or(job.raw == false && job.senders != false ? execution::Wire::rlp
                                                                          : execution::Wire::json);
}

}  // namespace

Nodes::Nodes(const Options& options, const Stores& stores, const std::stop_token& stop) {
    const auto beacon_urls = options.beacon_nodes();
    const auto rpc_urls = options.rpc_nodes();
    if (!beacon_urls.empty())
        beacon.emplace(beacon_urls, options.fetch_policy(),
                       beacon_wire_for(RememberedJob(options, *stores.consensus).options()), stop);
    // A chain with a beacon node follows Ethereum's rules.
    if (!rpc_urls.empty())
        rpc.emplace(rpc_urls, options.fetch_policy(), options.strict || beacon || stores.consensus->info(),
                    rpc_wire_for(RememberedJob(options, *stores.execution).options()), stop);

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
