#include "cli/notice_poster.hpp"

#include <cmath>

#include "base/log.hpp"
#include "monitor/metrics.hpp"
#include "monitor/node_silence.hpp"

namespace chainkeep::cli {
namespace {

constexpr double look_seconds = 0.25;
/// The least time between two posts: for another state, and for other figures.
constexpr double news_seconds = 2;
constexpr double figures_seconds = 5;
constexpr int64_t longest_renewal_seconds = 30;
/// A writer counts as frozen once it has missed this many.
constexpr int64_t renewals_missed = 3;
constexpr double rate_window_seconds = 60;
constexpr double parting_seconds = 2;

/// What the verdict's state depends on.
auto state_of(const Notice& notice) {
    return std::tuple(notice.intent.range, notice.intent.loaders, notice.caught_up, notice.stall.has_value(),
                      notice.nodes | std::views::transform(&NodeStatus::state) | std::ranges::to<std::vector>());
}

/// A follower that has caught up stores each new head, which tells as much.
auto figures_of(const Notice& notice) {
    return std::pair(notice.headway.transform([](const Headway& of) { return std::pair(of.done, of.total); }),
                     notice.caught_up ? std::nullopt : notice.head);
}

std::unique_ptr<Store> open_without_retries(StoreOptions options, Layer layer) {
    options.retry_seconds = options.first_contact_seconds = 0;
    return open_store(options, layer);
}

}  // namespace

NoticePoster::NoticePoster(const Options& options, Layer layer, std::string_view subject, Intent intent,
                           std::vector<Meter> meters)
    : store_(open_without_retries(options.store_options(give_up_.get_token()), layer)),
      meters_(std::move(meters)),
      stall_seconds_(options.stall_seconds),
      renewal_seconds_(std::clamp<int64_t>(stall_seconds_ / renewals_missed, 1, longest_renewal_seconds)),
      notice_{.writer = fmt::format("{} ({}.{})", worker_id(), name_of(layer), subject),
              .layer = layer,
              .intent = std::move(intent)} {
    // What a run asks for must never be in the store before its notice is.
    look();
    post();
    thread_ = std::jthread([this](const std::stop_token& stop) { keep_posted(stop); });
}

NoticePoster::~NoticePoster() {
    // A database that hangs must not hold up the end of the run.
    const std::jthread timer([this](const std::stop_token& ended) {
        try {
            sleep_seconds(parting_seconds, ended);
            give_up_.request_stop();
        } catch (const Interrupted&) {
            log::debug("the notice of {} has ended", notice_.writer);
        }
    });
    thread_ = {};
    lease_.reset();
    store_.reset();
    drop_own_notice(notice_.writer);
}

void NoticePoster::set_intent(Intent intent) {
    const std::scoped_lock lock(mutex_);
    const bool is_wider = !posted_.intent.range.contains(intent.range);
    notice_.intent = std::move(intent);
    look();
    if (is_wider) post();
}

void NoticePoster::keep_posted(const std::stop_token& stop) {
    try {
        for (;;) {
            sleep_seconds(look_seconds, stop);
            const std::scoped_lock lock(mutex_);
            look();
            if (is_due()) post();
        }
    } catch (const Interrupted&) {
        log::debug("{} posts no more notices", notice_.writer);
    }
}

void NoticePoster::look() {
    notice_.posted_at = Timestamp::now();
    notice_.valid_until = {notice_.posted_at.unix_seconds + renewals_missed * renewal_seconds_};
    notice_.caught_up = notice_.intent.follows && health::has_caught_up(notice_.layer);
    notice_.stall = health::stall_of(notice_.layer, stall_seconds_);
    notice_.headway = headway();
    if (notice_.intent.fetches) look_at_nodes();
    keep_own_notice(notice_);
}

void NoticePoster::look_at_nodes() {
    std::vector<NodeStatus>& nodes = notice_.nodes = nodes_of(notice_.layer);
    const auto silent_since = notice_.intent.follows ? std::nullopt : nodes_silent_since(notice_.layer);
    if (silent_since) {
        for (NodeStatus& node : nodes)
            node = {node.endpoint, NodeState::unreachable, node.endpoint + " does not answer"};
    }
    if (nodes.empty() || std::ranges::contains(nodes, NodeState::in_sync, &NodeStatus::state)) {
        notice_.nodes_out_since.reset();
    } else if (!notice_.nodes_out_since) {
        notice_.nodes_out_since = silent_since.value_or(notice_.posted_at);
    }
    // A run with an end looks at the head only once.
    const bool is_answered =
        std::ranges::any_of(nodes, [](const NodeStatus& node) { return node.state != NodeState::unreachable; });
    notice_.head = is_answered && notice_.intent.follows ? metrics::head_of(notice_.layer) : std::nullopt;
}

std::optional<Headway> NoticePoster::headway() {
    const auto meter =
        std::ranges::find_if(meters_, [](const Meter& one) { return one.progress.done < one.progress.total; });
    const Meter* in_use = meter == meters_.end() || notice_.caught_up ? nullptr : &*meter;
    if (std::exchange(counted_, in_use) != in_use) counts_.clear();
    if (in_use == nullptr) return std::nullopt;

    const Progress& progress = in_use->progress;
    const uint64_t total = progress.total;
    Headway found{in_use->unit, std::min(total, progress.done + progress.in_hand), total};
    const double now = steady_seconds();
    counts_.emplace_back(now, found.done);
    while (counts_.front().first < now - rate_window_seconds) counts_.pop_front();
    if (const auto [then, done_then] = counts_.front(); found.done > done_then) {
        found.seconds_left = std::ceil(static_cast<double>(back_from(found.total, found.done)) * (now - then) /
                                       static_cast<double>(found.done - done_then));
    }
    return found;
}

bool NoticePoster::is_due() const {
    const double waited = steady_seconds() - last_try_;
    return waited >= static_cast<double>(renewal_seconds_) ||
           (waited >= news_seconds && state_of(notice_) != state_of(posted_)) ||
           (waited >= figures_seconds && figures_of(notice_) != figures_of(posted_));
}

void NoticePoster::post() {
    ++notice_.number;
    try {
        // The old one ends only once the new one is there.
        lease_ = store_->post_notice(notice_.text());
        posted_ = notice_;
    } catch (const std::exception& error) {
        log::debug("cannot post a notice in {}: {}", store_->location(), error.what());
    }
    last_try_ = steady_seconds();
}

}  // namespace chainkeep::cli
