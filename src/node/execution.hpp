#pragma once

#include "execution/loader.hpp"
#include "node/chain_source.hpp"

namespace chainkeep {

/// JSON-RPC nodes of one chain, as the source of its blocks.
class ExecutionNodes : public ChainSource {
  public:
    /// Learns the chain from the nodes. Throws if none answers, or two are of different chains.
    ExecutionNodes(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, bool strict, execution::Wire wire,
                   const std::stop_token& stop);

    const execution::Chain& chain() const { return chain_; }

    std::optional<Position> first_from(Timestamp time, const RetryBudget& budget) override;
    std::optional<Timestamp> time_of(Position position, const RetryBudget& budget) override;

    std::unique_ptr<ChainReader> read(Route& route, Range range) override {
        return read_some(route, range, RangeSet(range));
    }
    /// One block that nothing else will vouch for. It comes as JSON, whose header names the hash that it must give.
    std::unique_ptr<Record> lone_block(Route& route, Position number);
    /// From the receipt of the block's `blob_price_witness`. Nothing if the nodes lack it.
    std::optional<Uint256> blob_gas_price(const execution::Block& block, const RetryBudget& budget);
    /// A reader of `range` that is asked for the whole blocks of `wanted` alone.
    std::unique_ptr<ChainReader> read_some(Route& route, Range range, RangeSet wanted);

  protected:
    Position ask_oldest(Route& route, Position from) override;

    Answers answers(Route& route, const Inquiry& inquiry) override;
    Route::Check covering(Position last, const std::optional<Link>& anchor) override;

  private:
    execution::Chain chain_;
    execution::Wire wire_;
    /// Of a block with its receipts, lately. It starts high, so that the first requests are few.
    std::atomic<size_t> mean_block_bytes_ = 1 << 20;
};

}  // namespace chainkeep
