#pragma once

#include "cli/stores.hpp"
#include "node/beacon.hpp"
#include "node/execution.hpp"

namespace chainkeep::cli {

/// The nodes of whichever layers were given one, all of one network, which is also the store's.
struct Nodes {
    Nodes(const Options& options, const Stores& stores, const std::stop_token& stop);

    /// Null if the layer has none.
    Source* of(Layer layer);

    std::optional<BeaconNodes> beacon;
    std::optional<ExecutionNodes> rpc;
};

}  // namespace chainkeep::cli
