#include "node/route.hpp"

#include <algorithm>

namespace chainkeep {

void Route::next_endpoint() {
    std::ranges::rotate(endpoints_, endpoints_.begin() + 1);
}

void Route::fail_over(Retry& tries, std::string_view what, const Retryable& error) {
    const std::string doing = fmt::format("cannot get {} from {}: ", what, endpoint().url().label());
    next_endpoint();
    const double rest = (*std::ranges::min_element(endpoints_, {}, &Endpoint::rest_seconds))->rest_seconds();
    if (rest > 0) tries.extend_to(patient_seconds_);
    tries.after_failure(error, doing, rest);
}

void Route::give_up_endpoint(Position pruned) {
    endpoint().oldest = std::max<Position>(endpoint().oldest, pruned + 1);
    if (endpoints_.size() == 1) throw Unavailable(pruned);
    endpoints_.erase(endpoints_.begin());
}

HttpReply Prefetcher::take(Position position) {
    Endpoint& endpoint = route_.endpoint();
    if (std::exchange(sent_to_, &endpoint) != &endpoint) under_way_.clear();
    // What failed alongside has been waited out too, and need not fail again in its turn.
    if (std::exchange(last_taken_, position) == position) {
        std::erase_if(under_way_, [](const auto& entry) { return entry.second.went_wrong(); });
    }
    const Position horizon = std::min(end_, position + std::min(endpoint.window(), most_ahead_));
    for (Position next = position; next < horizon; ++next) {
        if (!under_way_.contains(next)) under_way_.emplace(next, route_.send(query_at_(next)));
    }
    return endpoint.receive(std::move(under_way_.extract(position).mapped()), route_.stop());
}

}  // namespace chainkeep
