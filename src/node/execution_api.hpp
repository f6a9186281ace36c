#pragma once

#include "execution/block.hpp"
#include "node/node_api.hpp"
#include "node/rpc_calls.hpp"

namespace chainkeep {

class ExecutionApi : public NodeApi {
  public:
    explicit ExecutionApi(bool strict) : strict_(strict) {}

    execution::Chain chain_of(const Identity& identity) const;

    Layer layer() const override { return Layer::execution; }
    Identity identity(Route& route) const override;
    std::optional<Hash> genesis_hash(Route& route, const Identity& identity) const override;
    ChainView view(Route& route, const Identity& identity, const std::optional<ChainView>& last) const override;
    std::optional<Position> sync_target(Route& route) const override;
    std::optional<Link> header_at(Route& route, const Identity& identity, Position position) const override;
    std::optional<Link> header_of(Route& route, const Identity& identity, const Hash& hash) const override;

  private:
    bool strict_;
};

/// `id` is a tag, a number or a hash.
RpcAnswer ask_header(Route& route, std::string_view id);
/// Throws Retryable unless the answer is the header of that number.
execution::BriefHeader header_numbered(RpcAnswer answer, Position number, const execution::Chain& chain);
/// Nothing if the node does not know it.
std::optional<Link> ask_header_of(Route& route, const Hash& hash, const execution::Chain& chain);

}  // namespace chainkeep
