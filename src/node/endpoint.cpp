#include "node/endpoint.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/error.hpp"
#include "base/time.hpp"
#include "monitor/metrics.hpp"
#include "net/traffic.hpp"

namespace chainkeep {
namespace {

/// About what one worker gets through.
constexpr double worker_bytes_a_second = 160 << 20;
constexpr double least_ahead_bytes = 4 << 20;
constexpr double most_ahead_bytes = 32 << 20;
constexpr double longest_shun_seconds = 300;
/// A node may have to replay blocks for minutes to rebuild an old state.
constexpr uint32_t state_patience = 10;
constexpr long least_bytes_a_second = 16 << 10;

/// A 500 is left out: nodes give it for one block that they cannot serve.
bool says_not_now(long status) {
    return status == 402 || status == 408 || status == 429 || (status >= 502 && status <= 504);
}

/// A path with a name in place of each slot, root or epoch, so that there are few of them.
std::string pattern_of(std::string_view path) {
    static const std::map<std::string_view, std::string_view> ids{{"blocks", "{block_id}"},
                                                                  {"headers", "{block_id}"},
                                                                  {"blobs", "{block_id}"},
                                                                  {"blob_sidecars", "{block_id}"},
                                                                  {"execution_payload_envelopes", "{block_id}"},
                                                                  {"sync_committee", "{block_id}"},
                                                                  {"states", "{state_id}"},
                                                                  {"data_column_sidecars", "{slot}"},
                                                                  {"attestations", "{epoch}"},
                                                                  {"proposer", "{epoch}"}};
    std::string pattern;
    std::string_view before;
    for (const auto& piece : std::views::split(path.substr(1, path.find('?') - 1), '/')) {
        pattern.append("/").append(ids.contains(before) ? ids.at(before) : std::string_view(piece));
        before = std::string_view(piece);
    }
    return pattern;
}

}  // namespace

void Endpoint::wait_for_turn(size_t calls, const std::stop_token& stop) {
    if (policy_.max_per_second == 0) return;
    std::unique_lock lock(mutex_);
    const double turn = std::max(next_turn_, steady_seconds());
    next_turn_ = turn + static_cast<double>(calls) / policy_.max_per_second;
    lock.unlock();
    // Requests made earlier go out only while we drive them, and must not bunch up behind this one.
    for (Transfer::advance_all(stop); steady_seconds() < turn; Transfer::advance_all(stop))
        Transfer::wait_for_any(turn - steady_seconds());
}

std::optional<Transfer> Endpoint::send(const Query& query, WhenFull when_full, uint32_t most_timeout_seconds,
                                       const std::stop_token& stop) {
    std::vector<Gate::Pass> passes;
    for (Gate* gate : {&state_requests_, &requests_}) {
        if (gate == &state_requests_ && !query.needs_state) continue;
        if (!passes.emplace_back(when_full == WhenFull::wait ? gate->enter(stop) : gate->try_enter()))
            return std::nullopt;
    }
    wait_for_turn(query.calls, stop);
    if (const double rest = rest_seconds(); rest > 0)
        throw Retryable("it has asked for a pause of {:.0f} s", std::ceil(rest));
    if (!traffic::try_spend(query.calls, policy_)) {
        if (when_full == WhenFull::skip) return std::nullopt;
        throw traffic::BudgetSpent(policy_.max_requests);
    }
    const uint32_t timeout = policy_.timeout_seconds * (query.needs_state ? state_patience : 1);
    return Transfer(
        {.url = url_.with_path(query.path),
         .headers = query.headers,
         .body = query.body,
         .timeout_seconds = std::min(timeout, most_timeout_seconds),
         .least_bytes_a_second = query.path.starts_with("/eth/v1/events") ? 1 : least_bytes_a_second,
         .accept_compression = !url_.is_loopback(),
         .is_stream = query.is_stream,
         .on_end = std::bind_front(metrics::note_request, query.path.empty() ? Layer::execution : Layer::consensus,
                                   query.path.empty() ? query.method : pattern_of(query.path)),
         .on_bytes = traffic::note_reply,
         .held = std::move(passes)});
}

HttpReply Endpoint::receive(Transfer transfer, const std::stop_token& stop) {
    HttpReply reply = transfer.wait(stop);
    if (!reply.failure.empty() || says_not_now(reply.status)) {
        note_trouble(reply);
        if (!reply.failure.empty()) reject(reply);
        const std::string message = describe(reply);
        throw NotNow(message, std::move(reply));
    }
    const std::scoped_lock lock(mutex_);
    round_trip_seconds_ = std::clamp<double>(reply.wait_seconds, 0, round_trip_seconds_);
    troubles_in_a_row_ = 0;
    is_out_of_quota_ = false;
    shunned_until_ = 0;
    in_flight_limit_ = std::min<double>(policy_.max_in_flight, in_flight_limit_ + 4 / in_flight_limit_);
    mean_reply_bytes_ += (static_cast<double>(reply.body.size()) - mean_reply_bytes_) / 16;
    return reply;
}

Feature& Endpoint::way_to_ask(std::string_view loader, size_t way) {
    const std::scoped_lock lock(mutex_);
    return ways_to_ask_[{std::string(loader), way}];
}

std::string Endpoint::describe(const HttpReply& reply) const {
    if (!reply.failure.empty()) return reply.failure;
    const std::string words = reply.content_type.contains("html") ? "" : url_.quote(reply.body);
    return fmt::format("HTTP {}{}{}", reply.status, words.empty() ? "" : " ", words);
}

void Endpoint::note_trouble(const HttpReply& reply) {
    if (!reply.failure.empty() || reply.status >= 500) ++outages_;
    is_out_of_quota_ = reply.failure.empty() && reply.status < 500 && reply.status != 408;
    const std::scoped_lock lock(mutex_);
    const double now = steady_seconds();
    in_flight_limit_ = std::max(1.0, in_flight_limit_ / 2);
    rests_until_ = std::max(rests_until_, now + static_cast<double>(reply.retry_after_seconds));
    // A time-out is dear, and a quick answer to a small request does not show that the next large one will come.
    slow_until_ = std::max(slow_until_, now + std::min(longest_shun_seconds, 10 * reply.lost_seconds));
    shunned_until_ = std::max(rests_until_, now + std::min(longest_shun_seconds, std::exp2(++troubles_in_a_row_)));
}

/// An execution block takes two trips, as its receipts are asked for by its hash.
size_t Endpoint::ahead_bytes() const {
    return static_cast<size_t>(
        std::clamp(2 * round_trip_seconds() * worker_bytes_a_second, least_ahead_bytes, most_ahead_bytes));
}

size_t Endpoint::window() const {
    const std::scoped_lock lock(mutex_);
    return static_cast<size_t>(std::max(1.0, std::min(in_flight_limit_ / policy_.workers,
                                                      static_cast<double>(ahead_bytes()) / (mean_reply_bytes_ + 1))));
}

size_t Endpoint::batch_limit() const {
    // A batch is a burst, so it gets a small part of a second's allowance.
    const size_t allowed = policy_.max_per_second > 0 ? policy_.max_per_second / 10 : batches.calls();
    return std::clamp<size_t>(allowed, 1, batches.calls());
}

size_t Endpoint::most_ahead() const {
    uint64_t calls = traffic::calls_left(policy_) / 2;
    if (policy_.max_per_second > 0) calls = std::min<uint64_t>(calls, policy_.max_per_second);
    // A block takes two calls.
    return std::max<uint64_t>(1, calls / 2 / policy_.workers);
}

double Endpoint::rest_seconds() const {
    const std::scoped_lock lock(mutex_);
    return std::max(0.0, rests_until_ - steady_seconds());
}

bool Endpoint::is_shunned() const {
    const std::scoped_lock lock(mutex_);
    return steady_seconds() < std::max(shunned_until_, slow_until_);
}

double Endpoint::failing_seconds() const {
    return std::max(0.0, steady_seconds() - failing_since_);
}

void Endpoint::note_try(Outcome outcome) {
    failing_since_ = outcome == Outcome::succeeded ? never : std::min<double>(failing_since_, steady_seconds());
}

}  // namespace chainkeep
