#pragma once

#include <cstdint>

#include "base/stop.hpp"
#include "net/retry.hpp"

/// What this process has asked of all its nodes together.
namespace chainkeep::traffic {

/// `--max-requests` is used up. It unwinds the work as a stop does, but is no success even for a follower.
struct BudgetSpent : Interrupted {
    explicit BudgetSpent(uint64_t budget) {
        message_ = fmt::format(
            "stopped at --max-requests {}; what they gave is stored, and the same command goes on from there", budget);
    }
};

struct Totals {
    /// Each call of a batch counts.
    uint64_t calls = 0;
    /// Of the replies, once they are decompressed.
    uint64_t bytes = 0;

    Totals operator-(const Totals& earlier) const { return {calls - earlier.calls, bytes - earlier.bytes}; }
};

Totals totals();

/// How many calls the policy's budget still allows. The last few are kept for threads that are finishing.
uint64_t calls_left(const FetchPolicy& policy);
/// Counts the calls, unless they do not fit in the budget.
bool try_spend(uint64_t calls, const FetchPolicy& policy);
void note_reply(uint64_t bytes);

}  // namespace chainkeep::traffic
