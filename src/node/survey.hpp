#pragma once

#include <deque>

#include "node/chain_choice.hpp"
#include "node/lookout.hpp"
#include "source/source.hpp"

namespace chainkeep {

/// With other endpoints to turn to, one gets no longer than this.
inline constexpr uint32_t brief_timeout_seconds = 3;
inline constexpr double brief_retry_seconds = 0.3;

/// Keeps track of a layer's chain, and of how far each endpoint is on it.
class Survey {
  public:
    Survey(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, std::unique_ptr<NodeApi> api);

    /// Asks the endpoints side by side, and chooses the chain. The first call fixes the network, and throws if two
    /// endpoints differ in it. Throws GaveUp if no endpoint is on the chain, and ChainParted.
    ChainView run(const RetryBudget& budget);
    /// The same for a piece of work that has failed, whose next try may find other endpoints. It throws no GaveUp.
    void refresh(const std::stop_token& stop);
    void set_child_decides_from(Position position);

    /// What the last run chose.
    ChainView view() const;
    /// The endpoints that are on that chain, the furthest first.
    std::vector<Route::Node> nodes() const;

    const Identity& identity() const { return *identity_; }
    const NodeApi& api() const { return *api_; }
    const FetchPolicy& policy() const { return policy_; }
    const std::deque<Endpoint>& endpoints() const { return endpoints_; }

  private:
    enum class Patience : uint8_t {
        /// Endpoints that failed lately are left out, and slow ones are not waited for.
        none,
        /// Each is waited for, but not for long.
        brief,
        full,
    };
    /// For each endpoint, unless it was left out or has not answered yet.
    using Sightings = std::vector<std::optional<Sighting>>;
    using Views = std::vector<std::optional<ChainView>>;

    ChainView run_locked(const RetryBudget& budget);
    Sightings look(const RetryBudget& budget, Patience patience);
    Views views_of_network(const Sightings& sightings);
    ChainChoice choose(const Views& views, const std::stop_token& stop);
    void adopt(const Sightings& sightings, const ChainChoice& choice);
    NodeStatus status_of(size_t index, const Sighting& sighting, const ChainChoice& choice) const;
    void report(const Sightings& sightings, const ChainChoice& choice);

    FetchPolicy policy_;
    std::unique_ptr<NodeApi> api_;
    std::deque<Endpoint> endpoints_;

    /// Only one survey runs at a time, and it alone uses what follows.
    std::mutex running_;
    std::optional<Identity> identity_;
    std::optional<Link> finalized_;
    std::vector<NodeStatus> statuses_;
    /// While no head moves, what the endpoints have shown of each other's blocks still holds.
    std::map<std::tuple<size_t, Hash, Hash>, Holds> shown_;
    std::vector<std::future<Sighting>> looks_;
    std::deque<Lookout> lookouts_;

    mutable std::mutex mutex_;
    std::optional<ChainView> view_;
    std::vector<std::optional<Route::Node>> nodes_;
    Position child_decides_from_ = no_end;
};

}  // namespace chainkeep
