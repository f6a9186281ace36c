#pragma once

#include "node/endpoint.hpp"

namespace chainkeep {

/// Where the engine gets a loader's records. Each call retries its requests, and throws GaveUp in the end.
class Source {
  public:
    virtual ~Source() = default;

    /// Asks the nodes afresh, and gives the furthest head and finalized block among them.
    virtual ChainView survey(const std::stop_token& stop) = 0;
    /// The first position from `from` on for which some node has kept its history.
    virtual Position oldest(Position from, const std::stop_token& stop) = 0;

    /// Visits the canonical records of `range` in order, and proves that there are no others. Only once it returns
    /// are they known to be right. After a Retryable, the next `attempt` starts at another endpoint.
    virtual Edges fetch(Range range, size_t attempt, const RecordVisitor& visit, const std::stop_token& stop) = 0;

    /// Paces the attempts at one range.
    virtual Retry new_retry(const std::stop_token& stop) const = 0;
};

}  // namespace chainkeep
