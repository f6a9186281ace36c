#pragma once

#include <functional>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "node/endpoint.hpp"

namespace chainkeep {

/// One piece of work's way to the nodes. It stays with an endpoint until that fails, then takes the next.
class Route {
  public:
    /// A node that says when to come back is waited for up to `patient_seconds`, whatever the effort.
    Route(std::vector<Endpoint*> endpoints, Effort effort, double patient_seconds)
        : endpoints_(std::move(endpoints)), effort_(std::move(effort)), patient_seconds_(patient_seconds) {}

    void limit_timeout(uint32_t seconds) { most_timeout_seconds_ = seconds; }

    Endpoint& endpoint() const { return *endpoints_.front(); }
    size_t endpoint_count() const { return endpoints_.size(); }
    void next_endpoint();
    const std::stop_token& stop() const { return effort_.stop; }

    Transfer send(const Query& query) const { return endpoint().send(query, most_timeout_seconds_, stop()); }
    HttpReply ask(const Query& query) const { return endpoint().receive(send(query), stop()); }

    /// Runs `attempt` until it throws no Retryable. Throws GaveUp, naming `what`, the endpoint and the last cause,
    /// or Unavailable.
    auto retry(std::string_view what, auto&& attempt) {
        for (Retry tries(effort_, endpoints_.size());;) {
            try {
                return attempt();
            } catch (const Pruned& pruned) {
                give_up_endpoint(pruned.position);
            } catch (const Retryable& error) {
                fail_over(tries, what, error);
            }
        }
    }

  private:
    void fail_over(Retry& tries, std::string_view what, const Retryable& error);
    void give_up_endpoint(Position pruned);

    std::vector<Endpoint*> endpoints_;
    Effort effort_;
    double patient_seconds_;
    uint32_t most_timeout_seconds_ = std::numeric_limits<uint32_t>::max();
};

/// Keeps the queries after the one that is being waited for under way.
class Prefetcher {
  public:
    Prefetcher(Route& route, Position end, std::function<Query(Position)> query_at, size_t most_ahead = no_end)
        : route_(route), end_(end), most_ahead_(most_ahead), query_at_(std::move(query_at)) {}

    /// Positions must not go down. Taking the same one again is a retry.
    HttpReply take(Position position);

  private:
    Route& route_;
    Position end_;
    size_t most_ahead_;
    std::function<Query(Position)> query_at_;
    const Endpoint* sent_to_ = nullptr;
    std::optional<Position> last_taken_;
    std::map<Position, Transfer> under_way_;
};

}  // namespace chainkeep
