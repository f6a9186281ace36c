#pragma once

#include <functional>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "node/endpoint.hpp"
#include "source/chain_view.hpp"
#include "source/source.hpp"

namespace chainkeep {

/// One piece of work's way to the nodes. It stays with an endpoint until that fails, then takes the next.
class Route {
  public:
    /// An endpoint, and how far it was on the chosen chain when the route was made.
    struct Node {
        Endpoint* endpoint = nullptr;
        ChainView view;
        /// Its count of outages when it was last seen to be so.
        uint64_t outages = 0;
        bool was_asked = false;
    };
    /// Throws Retryable unless the route's endpoint is still the node that was surveyed.
    using Check = std::function<void(Route&)>;

    /// A node that says when to come back is waited for up to `patient_seconds`, whatever the budget.
    Route(std::vector<Node> nodes, RetryBudget budget, double patient_seconds = 0, Check after_outage = nullptr)
        : nodes_(std::move(nodes)),
          budget_(std::move(budget)),
          patient_seconds_(patient_seconds),
          after_outage_(std::move(after_outage)) {}

    void limit_timeout(uint32_t seconds) { most_timeout_seconds_ = seconds; }

    const Node& node() const { return nodes_.front(); }
    Endpoint& endpoint() const { return *node().endpoint; }
    const ChainView& view() const { return node().view; }
    const RetryBudget& budget() const { return budget_; }
    const std::stop_token& stop() const { return budget_.stop; }
    /// Those that have answered, the skipped ones among them.
    std::vector<Node> nodes_asked() const;

    /// Leaves the present endpoint out until `unskip`. False if it is the last.
    bool skip_endpoint();
    void unskip();

    std::optional<Transfer> send(const Query& query, WhenFull when_full) const {
        return endpoint().send(query, when_full, most_timeout_seconds_, stop());
    }
    Transfer send(const Query& query) const { return *send(query, WhenFull::wait); }
    HttpReply ask(const Query& query) const { return endpoint().receive(send(query), stop()); }

    /// Passes on what is still to come of a reply that has begun. Throws Retryable, naming `what`, if it breaks off.
    void read_rest(Transfer& stream, std::string_view what, const std::function<void(std::string_view)>& feed) const;

    /// Runs `attempt` until it throws no Retryable. Throws GaveUp, naming `what`, the endpoint and the last cause,
    /// or Unavailable.
    auto retry(std::string_view what, auto&& attempt) {
        const Endpoint* said_pruned = nullptr;
        for (Retry tries(budget_, nodes_.size());;) {
            try {
                check_after_outage();
                if constexpr (std::is_void_v<decltype(attempt())>) {
                    attempt();
                    return note_success();
                } else {
                    auto result = attempt();
                    note_success();
                    return result;
                }
            } catch (const Pruned& pruned) {
                // One backend of a balancer may have pruned, so it has to say so twice.
                if (std::exchange(said_pruned, &endpoint()) == &endpoint() && !skip_endpoint())
                    throw Unavailable(pruned.position);
            } catch (const Retryable& error) {
                fail_over(tries, what, error);
            }
        }
    }

  private:
    void check_after_outage();
    void note_success();
    void fail_over(Retry& tries, std::string_view what, const Retryable& error);

    std::vector<Node> nodes_;
    std::vector<Node> skipped_;
    RetryBudget budget_;
    double patient_seconds_;
    Check after_outage_;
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
