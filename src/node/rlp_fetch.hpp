#pragma once

#include "execution/loader.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {

/// Whether to ask the route's endpoint for RLP now. Until it has given some, one call of its own finds that out, as a
/// gateway may refuse a whole batch for one method that it does not allow.
bool serves_rlp(Route& route, Position number);

/// What a receipt of that block tells. Throws BadData.
Uint256 blob_gas_price_in(const SharedJson& receipt, const Hash& block);

/// The calls for one execution block as RLP: the block, and then its receipts.
class RlpFetch {
  public:
    RlpFetch(RpcCalls& calls, Endpoint& endpoint, const execution::Chain& chain, Position number,
             size_t expected_bytes);

    /// Goes as far as the answers so far allow. True once it has ended.
    bool advance();
    /// Null if the node gave no RLP, or any that fails a check.
    std::unique_ptr<execution::BlockRecord> take() { return std::move(record_); }

  private:
    void read_block(RpcAnswer answer);
    void read_receipts(std::vector<RpcAnswer> answers);

    RpcCalls& calls_;
    Endpoint& endpoint_;
    const execution::Chain& chain_;
    Position number_;
    size_t expected_bytes_;

    std::vector<RpcCalls::Id> waiting_for_;
    std::unique_ptr<execution::BlockRecord> record_;
};

}  // namespace chainkeep
