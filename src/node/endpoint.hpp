#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "node/http.hpp"
#include "node/retry.hpp"
#include "node/url.hpp"
#include "table/loader.hpp"

namespace chainkeep {

/// Where a node says that its chain ends.
struct ChainView {
    Link head;
    std::optional<Link> finalized;

    std::optional<Position> finalized_position() const {
        return finalized ? std::optional(finalized->position) : std::nullopt;
    }
    /// The surest block that a walk over `range` can end at.
    Link tip_for(Range range) const { return finalized && range.end <= finalized->position + 1 ? *finalized : head; }
};

/// What to ask, of whichever node.
struct Query {
    std::string path;
    std::vector<std::string> headers;
    std::string body;
};

/// One node, and what we have learned of it. All threads share it.
class Endpoint {
  public:
    Endpoint(NodeUrl url, const FetchPolicy& policy)
        : url_(std::move(url)), policy_(policy), in_flight_limit_(policy.max_in_flight) {}

    const NodeUrl& url() const { return url_; }

    /// Throws Retryable while a `Retry-After` runs.
    Transfer send(const Query& query);
    /// Waits for the reply. Throws Retryable for a broken transfer, and for a status that says "not now".
    HttpReply receive(Transfer transfer, const std::stop_token& stop);
    /// Throws Retryable with the status and the node's own words.
    [[noreturn]] void reject(const HttpReply& reply) const;

    /// How many requests a worker should keep under way. It halves when the node struggles, and creeps back.
    size_t window() const;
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

  private:
    void note_trouble(int64_t retry_after_seconds);

    NodeUrl url_;
    const FetchPolicy& policy_;

    mutable std::mutex mutex_;
    std::optional<ChainView> view_;
    double in_flight_limit_;
    double mean_reply_bytes_ = 0;
    double rests_until_ = 0;
    double shunned_until_ = 0;
    int troubles_in_a_row_ = 0;
};

}  // namespace chainkeep
