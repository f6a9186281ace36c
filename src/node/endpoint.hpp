#pragma once

#include <atomic>
#include <limits>
#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "base/range.hpp"
#include "net/http.hpp"
#include "net/retry.hpp"
#include "net/url.hpp"
#include "node/adaptive.hpp"
#include "node/gate.hpp"

namespace chainkeep {

/// What to ask, of whichever node.
struct Query {
    std::string path;
    std::vector<std::string> headers;
    std::string body;
    /// How many it counts as against a rate limit.
    size_t calls = 1;
    /// The node has to load or rebuild a state for it, which costs it far more than a block does.
    bool needs_state = false;
    bool is_stream = false;
    /// Of JSON-RPC: that of its first call.
    std::string method;
};

/// The node says that it has dropped this position from its history.
struct Pruned : Retryable {
    explicit Pruned(Position at) : Retryable("it has pruned that"), position(at) {}

    Position position;
};

/// A whole reply came, whose status says "not now".
struct NotNow : Retryable {
    NotNow(std::string_view message, HttpReply refusal) : Retryable("{}", message), reply(std::move(refusal)) {}

    HttpReply reply;
};

/// What to do with a request when as many as are allowed are under way.
enum class WhenFull : uint8_t { wait, skip };

/// One node, how hard it may be pressed, and what we have learned of it. All threads share it.
class Endpoint {
  public:
    Endpoint(NodeUrl url, const FetchPolicy& policy)
        : url_(std::move(url)),
          policy_(policy),
          requests_(policy.max_in_flight),
          state_requests_(policy.max_state_requests),
          in_flight_limit_(policy.max_in_flight) {}

    const NodeUrl& url() const { return url_; }

    /// Waits for its turn under the rate limit. Throws Retryable while a `Retry-After` runs.
    std::optional<Transfer> send(const Query& query, WhenFull when_full, uint32_t most_timeout_seconds,
                                 const std::stop_token& stop);
    /// Waits for the reply. Throws Retryable for a broken transfer, and NotNow.
    HttpReply receive(Transfer transfer, const std::stop_token& stop);
    /// The status and the node's own words.
    std::string describe(const HttpReply& reply) const;
    [[noreturn]] void reject(const HttpReply& reply) const { throw Retryable("{}", describe(reply)); }
    void note_trouble(const HttpReply& reply);

    /// The least that it has taken to answer.
    double round_trip_seconds() const { return round_trip_seconds_; }
    /// How much a worker should ask for ahead, so that the distance to the node does not leave it idle.
    size_t ahead_bytes() const;
    /// How many requests a worker should keep under way. It halves when the node struggles, and creeps back.
    size_t window() const;
    size_t batch_limit() const;
    /// The most positions that a worker should ask for ahead, so that a rate limit does not hold back the first of
    /// them, and a budget does not end with them half fetched.
    size_t most_ahead() const;
    /// Its last refusal was for the number of requests, and it has not answered since.
    bool is_out_of_quota() const { return is_out_of_quota_; }
    /// What is left of its last `Retry-After`.
    double rest_seconds() const;
    /// It failed lately, so others go first.
    bool is_shunned() const;

    /// How often it has been unreachable. After each, another node may answer at its URL.
    uint64_t outages() const { return outages_; }
    /// For how long every try at it has failed, whichever piece of work made it.
    double failing_seconds() const;
    enum class Outcome : uint8_t { succeeded, failed };
    void note_try(Outcome outcome);

    /// It has no block before this.
    std::atomic<Position> oldest = 0;
    Feature ssz;
    Feature rlp;
    Feature receipts_by_hash;
    Feature receipts_by_number;
    BatchLimit batches;
    /// One of the ways in which a loader can ask its questions.
    Feature& way_to_ask(std::string_view loader, size_t way);

  private:
    static constexpr double longest_round_trip_seconds = 0.3;
    static constexpr double never = std::numeric_limits<double>::infinity();

    void wait_for_turn(size_t calls, const std::stop_token& stop);

    NodeUrl url_;
    const FetchPolicy& policy_;
    Gate requests_;
    Gate state_requests_;
    std::atomic<uint64_t> outages_ = 0;
    std::atomic<bool> is_out_of_quota_ = false;
    std::atomic<double> failing_since_ = never;

    mutable std::mutex mutex_;
    std::map<std::pair<std::string, size_t>, Feature> ways_to_ask_;
    double in_flight_limit_;
    std::atomic<double> round_trip_seconds_ = longest_round_trip_seconds;
    double mean_reply_bytes_ = 0;
    double next_turn_ = 0;
    double rests_until_ = 0;
    double shunned_until_ = 0;
    double slow_until_ = 0;
    int troubles_in_a_row_ = 0;
};

}  // namespace chainkeep
