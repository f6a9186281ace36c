#pragma once

#include <deque>

#include "node/chain_walk.hpp"
#include "node/route.hpp"
#include "node/source.hpp"

namespace chainkeep {

/// The blocks of a chain, from a set of nodes. A layer adds only how its nodes are asked.
class ChainSource : public Source {
  public:
    ChainView survey(const std::stop_token& stop) override;
    Position oldest(Position from, const std::stop_token& stop) override;
    Edges fetch(Range range, size_t attempt, const RecordVisitor& visit, const std::stop_token& stop) override;
    Retry new_retry(const std::stop_token& stop) const override;

    /// The endpoints that have `range`, in the order to try them.
    Route route_to(Range range, size_t attempt, const std::stop_token& stop);

  protected:
    ChainSource(const std::vector<NodeUrl>& urls, const FetchPolicy& policy);

    /// Throws unless the route's endpoint is of the same network as the others.
    virtual void admit(Route& route) = 0;
    virtual ChainView ask_view(Route& route) = 0;
    virtual std::unique_ptr<ChainReader> read(Route& route, Range range) = 0;

  private:
    /// Does `work` with each endpoint alone, and throws only if it fails with all.
    void with_each(const std::vector<Endpoint*>& endpoints, double retry_seconds,
                   const std::function<void(Route&)>& work, const std::stop_token& stop) const;
    std::vector<Endpoint*> endpoints_where(const std::function<bool(const Endpoint&)>& wanted);

    FetchPolicy policy_;
    std::deque<Endpoint> endpoints_;
};

/// The first position from `from` on that `reader`'s node has history for, given that it has `head`.
Position find_oldest(ChainReader& reader, Position from, const Link& head);

}  // namespace chainkeep
