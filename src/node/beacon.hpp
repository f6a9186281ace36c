#pragma once

#include "consensus/blocks/loader.hpp"
#include "node/chain_source.hpp"

namespace chainkeep {

/// Beacon nodes of one network, as the source of its blocks.
class BeaconNodes : public ChainSource {
  public:
    /// Learns the network from the nodes. Throws if none answers as a beacon node, or two are of different networks.
    BeaconNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, consensus::Wire wire,
                const std::stop_token& stop);

    const consensus::ChainSpec& spec() const { return *spec_; }
    const consensus::BlocksLoader& blocks() const { return *blocks_; }

  private:
    void admit(Route& route) override;
    ChainView ask_view(Route& route) override;
    std::unique_ptr<ChainReader> read(Route& route, Range range) override;

    consensus::Wire wire_;
    std::optional<consensus::Genesis> genesis_;
    std::optional<consensus::ChainSpec> spec_;
    std::optional<consensus::BlocksLoader> blocks_;
};

}  // namespace chainkeep
