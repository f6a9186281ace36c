#pragma once

#include <functional>
#include <map>

#include "base/error.hpp"
#include "node/endpoint.hpp"

namespace chainkeep {

/// One piece of work's way to the nodes. It stays with an endpoint until that fails, then takes the next.
class Route {
  public:
    /// A node that says when to come back is waited for up to `patient_seconds`, even past `retry_seconds`.
    Route(std::vector<Endpoint*> endpoints, double retry_seconds, double patient_seconds, std::stop_token stop)
        : endpoints_(std::move(endpoints)),
          retry_seconds_(retry_seconds),
          patient_seconds_(patient_seconds),
          stop_(std::move(stop)) {}

    Endpoint& endpoint() const { return *endpoints_.front(); }
    const std::stop_token& stop() const { return stop_; }

    HttpReply ask(const Query& query) const { return endpoint().receive(endpoint().send(query), stop_); }

    /// Runs `attempt` until it throws no Retryable. Throws GaveUp, naming `what`, the endpoint and the last cause.
    auto retry(std::string_view what, auto&& attempt) {
        for (Retry tries(retry_seconds_, endpoints_.size(), stop_);;) {
            try {
                return attempt();
            } catch (const Retryable& error) {
                fail_over(tries, what, error);
            }
        }
    }

  private:
    void fail_over(Retry& tries, std::string_view what, const Retryable& error);

    std::vector<Endpoint*> endpoints_;
    double retry_seconds_;
    double patient_seconds_;
    std::stop_token stop_;
};

/// Keeps the queries after the one that is being waited for under way.
class Prefetcher {
  public:
    Prefetcher(Route& route, Position end, std::function<Query(Position)> query_at)
        : route_(route), end_(end), query_at_(std::move(query_at)) {}

    /// Positions must not go down. Taking the same one again is a retry.
    HttpReply take(Position position);

  private:
    Route& route_;
    Position end_;
    std::function<Query(Position)> query_at_;
    const Endpoint* sent_to_ = nullptr;
    std::optional<Position> last_taken_;
    std::map<Position, Transfer> under_way_;
};

}  // namespace chainkeep
