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

    std::optional<Position> first_from(Timestamp time, const Effort& effort) override;
    std::unique_ptr<Watch> watch() override;

  protected:
    void admit(Route& route) override;
    ChainView ask_view(Route& route) override;
    Position ask_oldest(Route& route, Position from) override;
    std::unique_ptr<ChainReader> read(Route& route, Range range) override;

  private:
    consensus::Wire wire_;
    std::optional<consensus::Genesis> genesis_;
    std::optional<consensus::ChainSpec> spec_;
    std::optional<consensus::BlocksLoader> blocks_;
};

}  // namespace chainkeep
