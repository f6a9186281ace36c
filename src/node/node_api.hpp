#pragma once

#include "node/route.hpp"

namespace chainkeep {

/// The network that a node is of.
struct Identity {
    /// Fit for a message.
    std::string network;
    /// What the node told it by: a beacon node's genesis, or a chain id.
    std::string reply;
};

/// How one layer's nodes are asked who and where they are. Each call is one try, and throws Retryable.
class NodeApi {
  public:
    virtual ~NodeApi() = default;

    virtual Layer layer() const = 0;
    virtual Identity identity(Route& route) const = 0;
    /// Tells chains apart that share an identity. Nothing if none can, or the node does not say.
    virtual std::optional<Hash> genesis_hash(Route& /*route*/, const Identity& /*identity*/) const { return {}; }
    /// `last` is what it gave before.
    virtual ChainView view(Route& route, const Identity& identity, const std::optional<ChainView>& last) const = 0;
    /// The head that the node is syncing to. Nothing if it is not, or does not say.
    virtual std::optional<Position> sync_target(Route& route) const = 0;

    /// Each is nothing if the node shows no such block.
    virtual std::optional<Link> header_at(Route& route, const Identity& identity, Position position) const = 0;
    virtual std::optional<Link> header_of(Route& route, const Identity& identity, const Hash& hash) const = 0;
};

}  // namespace chainkeep
