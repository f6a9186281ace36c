#pragma once

#include <condition_variable>
#include <future>
#include <thread>

#include "node/node_api.hpp"

namespace chainkeep {

/// What one look at an endpoint found.
struct Sighting {
    Identity identity;
    /// Nothing if it did not answer, and then `failure` says why.
    std::optional<ChainView> view;
    std::string failure;
    /// Its genesis block is not the one that it first had.
    bool was_reset = false;
    /// The endpoint's count of outages before its identity was last asked.
    uint64_t outages = 0;
};

/// Looks at one endpoint's head again and again, and at its identity whenever another node may have taken its place.
class Lookout {
  public:
    Lookout(Endpoint& endpoint, const NodeApi& api) : endpoint_(endpoint), api_(api) {}

    Endpoint& endpoint() const { return endpoint_; }

    /// `route` leads to the endpoint alone.
    Sighting look(Route route);
    /// The same on a thread of its own, which keeps its connection. Only one look may be under way.
    std::future<Sighting> look_aside(uint32_t most_timeout_seconds, double retry_seconds);

  private:
    ChainView ask(Route& route);
    void identify(Route& route, const ChainView& view);
    void add_sync_state(Route& route, ChainView& view);

    Endpoint& endpoint_;
    const NodeApi& api_;

    std::optional<Identity> identity_;
    /// For each network that it has been of.
    std::map<std::string, Hash> first_genesis_;
    bool was_reset_ = false;
    uint64_t outages_ = 0;
    std::optional<ChainView> last_;
    std::optional<Position> sync_target_;
    double next_sync_question_ = 0;

    std::mutex mutex_;
    std::condition_variable_any wanted_;
    std::packaged_task<Sighting(const std::stop_token&)> task_;
    std::jthread thread_;
};

}  // namespace chainkeep
