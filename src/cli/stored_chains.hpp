#pragma once

#include "cli/nodes.hpp"
#include "cli/settings/selection.hpp"
#include "engine/repair/maintenance.hpp"

namespace chainkeep::cli {

/// A pipeline for each layer that a store has, by the store's own record of its network.
class StoredChains {
  public:
    /// `nodes` may be null, and may lack either layer.
    StoredChains(const Options& options, Stores& stores, Nodes* nodes, const Selection& selection, const Scope& scope,
                 const std::stop_token& stop);
    StoredChains(const StoredChains&) = delete;
    StoredChains& operator=(const StoredChains&) = delete;

    std::vector<Pipeline> pipelines;

  private:
    std::optional<consensus::ChainSpec> spec_;
    std::optional<consensus::BlocksLoader> beacon_blocks_;
    std::optional<Filters> filters_;
    std::optional<Datasets> datasets_;
    std::optional<execution::BlocksLoader> execution_blocks_;
};

/// Throws UsageError for a range that is empty or a loader that does not exist. It comes before any store is touched.
void check_target(const Options& options);

/// What `--loaders` and the range flags name of a layer. A range for the other layer alone leaves this one out.
Target target_of(const Options& options, Store& store);

}  // namespace chainkeep::cli
