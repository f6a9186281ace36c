#include "net/traffic.hpp"

#include <atomic>

#include "base/finishing.hpp"

namespace chainkeep::traffic {
namespace {

std::atomic<uint64_t> calls_made = 0;
std::atomic<uint64_t> bytes_received = 0;

uint64_t limit_of(const FetchPolicy& policy) {
    if (policy.max_requests == 0) return std::numeric_limits<uint64_t>::max();
    // Each worker of each layer asks its node to confirm its chain before it commits.
    const uint64_t reserve = std::min(uint64_t{2} * policy.workers, policy.max_requests / 4);
    return policy.max_requests - (Finishing::is_on() ? 0 : reserve);
}

}  // namespace

Totals totals() {
    return {calls_made, bytes_received};
}

uint64_t calls_left(const FetchPolicy& policy) {
    const uint64_t limit = limit_of(policy);
    return limit - std::min<uint64_t>(limit, calls_made);
}

bool try_spend(uint64_t calls, const FetchPolicy& policy) {
    for (uint64_t made = calls_made; made + calls <= limit_of(policy);) {
        if (calls_made.compare_exchange_weak(made, made + calls)) return true;
    }
    return false;
}

void note_reply(uint64_t bytes) {
    bytes_received += bytes;
}

}  // namespace chainkeep::traffic
