#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "node/http.hpp"
#include "node/retry.hpp"
#include "node/url.hpp"
#include "table/loader.hpp"

namespace chainkeep {

/// Where a node says that its chain ends.
struct ChainView {
    Link head;
    std::optional<Link> finalized;

    /// From this position on a block's rows depend on its child, so the last block can be neither stored nor final.
    Position child_decides_from = no_end;

    /// The position after the last that can be stored.
    Position end() const { return end_at(head); }
    std::optional<Position> finalized_position() const {
        return finalized && end_at(*finalized) > 0 ? std::optional(end_at(*finalized) - 1) : std::nullopt;
    }
    /// The position after the last that no reorg is expected to reach.
    Position settled_end() const {
        constexpr uint64_t deepest_without_finality = 256;
        return finalized ? end_at(*finalized) : head.position - std::min(head.position, deepest_without_finality);
    }
    /// The surest block that a walk over `range` can end at.
    Link tip_for(Range range) const { return finalized && range.end <= end_at(*finalized) ? *finalized : head; }

  private:
    Position end_at(const Link& last) const { return last.position + (last.position < child_decides_from ? 1 : 0); }
};

/// What to ask, of whichever node.
struct Query {
    std::string path;
    std::vector<std::string> headers;
    std::string body;
    /// How many it counts as against a rate limit.
    size_t calls = 1;
    /// How many times `--timeout` the node may stay silent.
    uint32_t patience = 1;
    bool is_stream = false;
    /// Of JSON-RPC: that of its first call.
    std::string method;
};

/// The ways to ask an execution node for a block's receipts, best first.
enum class ReceiptsMethod : uint8_t { by_hash, by_number, one_by_one };

/// The node says that it has dropped this position from its history.
struct Pruned : Retryable {
    explicit Pruned(Position at) : Retryable("it has pruned that"), position(at) {}

    Position position;
};

/// Every node has, so there is no use in trying again.
struct Unavailable : Error {
    explicit Unavailable(Position at)
        : Error("the nodes have pruned their history up to {} and beyond", at), position(at) {}

    Position position;
};

/// One node, and what we have learned of it. All threads share it.
class Endpoint {
  public:
    Endpoint(NodeUrl url, const FetchPolicy& policy)
        : url_(std::move(url)), policy_(policy), in_flight_limit_(policy.max_in_flight) {}

    const NodeUrl& url() const { return url_; }

    /// Waits for its turn under the rate limit. Throws Retryable while a `Retry-After` runs.
    Transfer send(const Query& query, uint32_t most_timeout_seconds, const std::stop_token& stop);
    /// Waits for the reply. Throws Retryable for a broken transfer, and for a status that says "not now".
    HttpReply receive(Transfer transfer, const std::stop_token& stop);
    /// The status and the node's own words.
    std::string describe(const HttpReply& reply) const;
    [[noreturn]] void reject(const HttpReply& reply) const { throw Retryable("{}", describe(reply)); }
    void note_trouble(int64_t retry_after_seconds);

    /// The least that it has taken to answer.
    double round_trip_seconds() const { return round_trip_seconds_; }
    /// How much a worker should ask for ahead, so that the distance to the node does not leave it idle.
    size_t ahead_bytes() const;
    /// How many requests a worker should keep under way. It halves when the node struggles, and creeps back.
    size_t window() const;
    /// How many calls a batch may hold. It halves when one is not taken whole, and creeps back.
    size_t batch_limit() const;
    void note_batch(size_t size, bool taken);
    /// What is left of its last `Retry-After`.
    double rest_seconds() const;
    /// It failed lately, so others go first.
    bool is_shunned() const;

    /// Nothing until it has proved to be of our network.
    std::optional<ChainView> view() const;
    void set_view(const ChainView& view);

    /// It has no block before this.
    std::atomic<Position> oldest = 0;
    std::atomic<bool> refuses_ssz = false;
    std::atomic<ReceiptsMethod> receipts_method = ReceiptsMethod::by_hash;

  private:
    static constexpr double largest_batch = 100;
    static constexpr double longest_round_trip_seconds = 0.3;

    void wait_for_turn(size_t calls, const std::stop_token& stop);

    NodeUrl url_;
    const FetchPolicy& policy_;

    mutable std::mutex mutex_;
    std::optional<ChainView> view_;
    double in_flight_limit_;
    std::atomic<double> round_trip_seconds_ = longest_round_trip_seconds;
    double mean_reply_bytes_ = 0;
    double batch_limit_ = largest_batch;
    double next_turn_ = 0;
    double rests_until_ = 0;
    double shunned_until_ = 0;
    int troubles_in_a_row_ = 0;
};

}  // namespace chainkeep
