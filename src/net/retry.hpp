#pragma once

#include <algorithm>
#include <cstdint>
#include <stop_token>
#include <string_view>

#include "base/error.hpp"

namespace chainkeep {

/// How hard nodes are pressed, and how long they are waited for.
struct FetchPolicy {
    /// How long one piece of work is retried, from its first failure.
    double retry_seconds = 120;
    /// The same before any node has answered, when a wrong URL is the likely cause.
    double first_contact_seconds = 2;
    uint32_t timeout_seconds = 30;
    /// For each endpoint.
    uint32_t max_in_flight = 128;
    /// For each endpoint: how many of those may need a state.
    uint32_t max_state_requests = 1;
    /// For each endpoint; each call of a batch counts. 0 is no limit.
    uint32_t max_per_second = 0;
    /// For the whole process; each call of a batch counts. 0 is no limit.
    uint64_t max_requests = 0;
    /// How many threads share those.
    uint32_t workers = 1;
};

/// How long a piece of work may be retried, and what ends it early.
struct RetryBudget {
    double retry_seconds = 0;
    std::stop_token stop;
};

/// Paces the tries of one piece of work.
class Retry {
  public:
    /// `ways` endpoints can each be tried before the first pause.
    Retry(RetryBudget budget, size_t ways) : budget_(std::move(budget)), ways_(ways) {}

    /// Returns when it is time for the next try, but no sooner than a node asked. Throws GaveUp with `cause`.
    void after_failure(std::string_view cause, double asked_to_wait_seconds = 0);
    /// The same with `error` after `doing` as the cause, and counts a failed check as one.
    void after_failure(const Error& error, std::string_view doing = "", double asked_to_wait_seconds = 0);

    void extend_to(double limit_seconds) { budget_.retry_seconds = std::max(budget_.retry_seconds, limit_seconds); }
    /// Other work has been failing in the same way for this long, which need not be waited out again.
    void count_earlier_failures(double seconds);
    size_t failures() const { return failures_; }
    double seconds_spent() const;

  private:
    RetryBudget budget_;
    size_t ways_;
    size_t failures_ = 0;
    double first_failure_ = 0;
    double earlier_seconds_ = 0;
};

/// The pause after a number of failed rounds: it doubles up to a cap, and `jitter`, from 0 to 1, picks a point in its
/// upper half, so that workers that failed together do not return together.
double backoff_seconds(size_t rounds, double jitter);

}  // namespace chainkeep
