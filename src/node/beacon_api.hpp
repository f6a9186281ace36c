#pragma once

#include "consensus/block.hpp"
#include "node/node_api.hpp"

namespace chainkeep {

class BeaconApi : public NodeApi {
  public:
    Layer layer() const override { return Layer::consensus; }
    Identity identity(Route& route) const override;
    ChainView view(Route& route, const Identity& identity, const std::optional<ChainView>& last) const override;
    std::optional<Position> sync_target(Route& route) const override;
    std::optional<Link> header_at(Route& route, const Identity& identity, Position position) const override;
    std::optional<Link> header_of(Route& route, const Identity& identity, const Hash& hash) const override;
};

Query json_query(std::string path);
Query header_query(std::string_view block_id);

/// These throw Retryable, and give nothing for a 404.
std::optional<consensus::HeaderReply> header_in(const HttpReply& reply, const Route& route);
/// Some nodes answer a missed slot with the block before it.
std::optional<Link> header_in(const HttpReply& reply, const Route& route, Position slot);

/// Throws Retryable.
consensus::HeaderReply ask_head(Route& route);

}  // namespace chainkeep
