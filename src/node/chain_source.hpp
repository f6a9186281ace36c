#pragma once

#include <deque>

#include "node/route.hpp"
#include "node/source.hpp"

namespace chainkeep {

/// The blocks of a chain, from a set of nodes. A layer adds only how its nodes are asked.
class ChainSource : public Source {
  public:
    size_t endpoint_count() const override { return endpoints_.size(); }
    double round_trip_seconds() const override;
    ChainView survey(const Effort& effort) override;
    Position oldest(Position from, const Effort& effort) override;
    Edges fetch(Range range, size_t attempt, const RecordVisitor& visit, const Effort& effort) override;
    void read_headers(const std::function<void(ChainReader&)>& work, const Effort& effort) override;

    /// The endpoints that have `range`, in the order to try them.
    Route route_to(Range range, size_t attempt, const Effort& effort);
    /// Every endpoint, the furthest first.
    Route route_to_head(const Effort& effort);

  protected:
    ChainSource(const std::vector<NodeUrl>& urls, const FetchPolicy& policy);

    /// Throws unless the route's endpoint is of the same network as the others.
    virtual void admit(Route& route) = 0;
    virtual ChainView ask_view(Route& route) = 0;
    virtual Position ask_oldest(Route& route, Position from) = 0;
    virtual std::unique_ptr<ChainReader> read(Route& route, Range range) = 0;

  private:
    /// Does `work` with each endpoint alone, and throws only if it fails with all.
    void with_each(const std::vector<Endpoint*>& endpoints, const Effort& effort,
                   const std::function<void(Route&)>& work) const;
    std::vector<Endpoint*> endpoints_where(const std::function<bool(const Endpoint&)>& wanted);
    std::vector<Endpoint*> furthest_first();

    FetchPolicy policy_;
    std::deque<Endpoint> endpoints_;

    /// A run asks the same two or three times as it starts, which from a distant node would cost half a second.
    struct Answer {
        Position from = 0;
        Position oldest = 0;
        double good_until = 0;
    };
    std::mutex mutex_;
    Answer last_oldest_;
};

/// The first position from `from` on that `reader`'s node has history for, on a chain where positions may be empty.
Position find_oldest(ChainReader& reader, Position from, const Link& head);

}  // namespace chainkeep
