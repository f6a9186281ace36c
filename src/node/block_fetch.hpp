#pragma once

#include <exception>

#include "node/rlp_fetch.hpp"

namespace chainkeep {

/// The ways to ask an execution node for a block's receipts, best first.
enum class ReceiptsMethod : uint8_t { by_hash, by_number, one_by_one };

/// The calls for one execution block: the block, and then its receipts in the best way that the endpoint has.
class BlockFetch {
  public:
    /// By `hash` if given, else by `number`. If RLP does not work out, it asks for JSON.
    BlockFetch(RpcCalls& calls, Endpoint& endpoint, const execution::Chain& chain, Position number,
               const std::optional<Hash>& hash, size_t expected_bytes, execution::Wire wire = execution::Wire::json);

    /// Goes as far as the answers so far allow. True once `take` has something to give.
    bool advance();
    /// Throws Retryable if the fetch went wrong.
    std::unique_ptr<execution::BlockRecord> take();

  private:
    void ask_for_block();
    void read_block();
    void ask_for_receipts(ReceiptsMethod method);
    void read_receipts();
    void fall_back(const RpcAnswer& refusal);
    SharedJson value_of(RpcAnswer answer) const;

    RpcCalls& calls_;
    Endpoint& endpoint_;
    const execution::Chain& chain_;
    Position number_;
    std::optional<Hash> hash_;
    size_t expected_bytes_;

    std::optional<RlpFetch> as_rlp_;
    ReceiptsMethod method_{};
    std::vector<RpcCalls::Id> waiting_for_;
    std::unique_ptr<execution::BlockRecord> record_;
    std::exception_ptr failure_;
};

}  // namespace chainkeep
