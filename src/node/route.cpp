#include "node/route.hpp"

#include <algorithm>
#include <ranges>

namespace chainkeep {

std::vector<Route::Node> Route::nodes_asked() const {
    std::vector<Node> asked = nodes_;
    asked.front().was_asked = true;
    std::erase_if(asked, std::not_fn(&Node::was_asked));
    asked.append_range(skipped_);
    return asked;
}

bool Route::skip_endpoint() {
    if (nodes_.size() == 1) return false;
    skipped_.emplace_back(node()).was_asked = true;
    nodes_.erase(nodes_.begin());
    return true;
}

void Route::unskip() {
    nodes_.append_range(std::exchange(skipped_, {}));
}

void Route::read_rest(Transfer& stream, std::string_view what,
                      const std::function<void(std::string_view)>& feed) const {
    while (!stream.done()) {
        Transfer::advance_all(stop());
        const std::string bytes = stream.take_received();
        bytes.empty() && !stream.done() ? Transfer::wait_for_any() : feed(bytes);
    }
    const HttpReply end = stream.wait(stop());
    if (!end.failure.empty()) {
        endpoint().note_trouble(end);
        throw Retryable("cannot get {} from {}: {}", what, endpoint().url().label(), end.failure);
    }
    feed(end.body);
}

void Route::check_after_outage() {
    const uint64_t outages = endpoint().outages();
    if (!after_outage_ || outages == node().outages) return;
    after_outage_(*this);
    nodes_.front().outages = outages;
}

void Route::note_success() {
    nodes_.front().was_asked = true;
    endpoint().note_try(Endpoint::Outcome::succeeded);
}

void Route::fail_over(Retry& tries, std::string_view what, const Retryable& error) {
    const std::string doing = fmt::format("cannot get {} from {}: ", what, endpoint().url().label());
    endpoint().note_try(Endpoint::Outcome::failed);
    std::ranges::rotate(nodes_, nodes_.begin() + 1);
    const auto least = [&](auto of_endpoint) {
        return std::ranges::min(nodes_ | std::views::transform(&Node::endpoint) | std::views::transform(of_endpoint));
    };
    const double rest = least(&Endpoint::rest_seconds);
    if (rest > 0) tries.extend_to(patient_seconds_);
    tries.count_earlier_failures(least(&Endpoint::failing_seconds));
    tries.after_failure(error, doing, rest);
}

HttpReply Prefetcher::take(Position position) {
    Endpoint& endpoint = route_.endpoint();
    if (std::exchange(sent_to_, &endpoint) != &endpoint) under_way_.clear();
    // What failed alongside has been waited out too, and need not fail again in its turn.
    if (std::exchange(last_taken_, position) == position) {
        std::erase_if(under_way_, [](const auto& entry) { return entry.second.went_wrong(); });
    }
    const Position horizon =
        std::min(end_, position + std::min({endpoint.window(), endpoint.most_ahead(), most_ahead_}));
    for (Position next = position; next < horizon; ++next) {
        if (under_way_.contains(next)) continue;
        auto transfer = route_.send(query_at_(next), next == position ? WhenFull::wait : WhenFull::skip);
        if (!transfer) break;
        under_way_.emplace(next, std::move(*transfer));
    }
    return endpoint.receive(std::move(under_way_.extract(position).mapped()), route_.stop());
}

}  // namespace chainkeep
