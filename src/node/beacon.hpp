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

    const consensus::ChainSpec& spec() const { return spec_; }

    std::optional<Position> first_from(Timestamp time, const RetryBudget& budget) override;
    std::optional<Timestamp> time_of(Position position, const RetryBudget& budget) override;
    std::unique_ptr<Watch> watch() override;
    std::unique_ptr<ChainReader> read(Route& route, Range range) override;

    /// Waits a little while the node's head falls behind the clock, as history must not starve a node that validates.
    void give_way(Route& route);

  protected:
    Position ask_oldest(Route& route, Position from) override;

    Answers answers(Route& route, const Inquiry& inquiry) override;
    /// Asked about a slot past its head, a node may play empty slots and answer as if they were real.
    Route::Check covering(Position slot, const std::optional<Link>& block) override;

  private:
    struct Lag {
        Position measured_in = 0;
        uint64_t slots = 0;
    };

    consensus::ChainSpec ask_spec(const RetryBudget& budget);
    uint64_t lag_behind_clock(Route& route);

    consensus::Wire wire_;
    consensus::ChainSpec spec_;
    std::mutex lags_mutex_;
    std::map<const Endpoint*, Lag> lags_;
};

}  // namespace chainkeep
