#include "node/survey.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "base/time.hpp"

namespace chainkeep {
namespace {

using Kind = Standing::Kind;
using namespace std::chrono_literals;

/// Once one endpoint has answered, the others get this long.
constexpr double grace_seconds = 1;

bool is_ready(const std::future<Sighting>& look) {
    return look.valid() && look.wait_for(0s) == std::future_status::ready;
}

bool is_of_kind(const std::optional<Standing>& standing, Kind kind) {
    return standing && standing->kind == kind;
}

}  // namespace

Survey::Survey(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, std::unique_ptr<NodeApi> api)
    : policy_(policy), api_(std::move(api)), looks_(urls.size()), nodes_(urls.size()) {
    for (const NodeUrl& url : urls) {
        lookouts_.emplace_back(endpoints_.emplace_back(url, policy_), *api_);
        statuses_.push_back({url.label()});
    }
}

ChainView Survey::run(const RetryBudget& budget) {
    const std::scoped_lock lock(running_);
    return run_locked(budget);
}

void Survey::refresh(const std::stop_token& stop) {
    const std::unique_lock lock(running_, std::try_to_lock);
    if (!lock) return;
    try {
        run_locked({.stop = stop});
    } catch (const GaveUp& error) {
        log::debug("{}", error.what());
    }
}

ChainView Survey::run_locked(const RetryBudget& budget) {
    Patience patience = identity_ ? Patience::none : Patience::brief;
    for (Retry rounds(budget, 1);; patience = Patience::full) {
        const Sightings sightings = look(budget, patience);
        const ChainChoice choice = choose(views_of_network(sightings), budget.stop);
        adopt(sightings, choice);
        report(sightings, choice);
        if (choice.leader) return view();

        std::vector<std::string_view> causes;
        for (const NodeStatus& status : statuses_) {
            if (!status.detail.empty()) causes.push_back(status.detail);
        }
        const std::string cause = fmt::to_string(fmt::join(causes, "; "));
        // A lone endpoint's look has used up the time for retries.
        if (sightings.size() == 1 && !sightings.front()->view) throw GaveUp("{}", cause);
        if (std::ranges::all_of(sightings, [](const auto& one) { return one.has_value(); }))
            rounds.after_failure(cause);
    }
}

Survey::Sightings Survey::look(const RetryBudget& budget, Patience patience) {
    if (lookouts_.size() == 1)
        return {lookouts_.front().look({{{&endpoints_.front()}}, budget, policy_.retry_seconds})};

    const bool hurries = patience == Patience::none;
    const uint32_t timeout = patience == Patience::full ? std::numeric_limits<uint32_t>::max() : brief_timeout_seconds;
    std::vector<size_t> awaited;
    for (size_t i = 0; i < looks_.size(); ++i) {
        const bool starts = !looks_[i].valid() && !(hurries && endpoints_[i].is_shunned());
        if (starts) looks_[i] = lookouts_[i].look_aside(timeout, std::min(budget.retry_seconds, brief_retry_seconds));
        if (starts || !hurries) awaited.push_back(i);
    }
    Sightings sightings(looks_.size());
    for (std::optional<double> deadline;; throw_if_stopped(budget.stop)) {
        // A look that an earlier survey did not wait for counts once it has ended.
        for (size_t i = 0; i < looks_.size(); ++i) {
            if (!is_ready(looks_[i])) continue;
            sightings[i] = looks_[i].get();
            std::erase(awaited, i);
            if (hurries && sightings[i]->view && !deadline) deadline = steady_seconds() + grace_seconds;
        }
        if (awaited.empty() || (deadline && steady_seconds() > *deadline)) return sightings;
        looks_[awaited.front()].wait_for(20ms);
    }
}

Survey::Views Survey::views_of_network(const Sightings& sightings) {
    const bool is_first = !identity_;
    Views views(sightings.size());
    size_t resets = 0;
    for (size_t i = 0; i < sightings.size(); ++i) {
        if (!sightings[i] || !sightings[i]->view) continue;
        const Identity& found = sightings[i]->identity;
        if (!identity_) identity_ = found;
        if (found.network == identity_->network) {
            sightings[i]->was_reset ? void(++resets) : void(views[i] = sightings[i]->view);
        } else if (is_first) {
            throw Error("the {} nodes are of different networks: {} is on {}, and another on {}",
                        api_->layer() == Layer::consensus ? "beacon" : "execution", statuses_[i].endpoint,
                        found.network, identity_->network);
        }
    }
    if (resets == sightings.size())
        throw ChainParted(api_->layer(), 0, "the node's chain has been reset, and has another genesis block");
    return views;
}

ChainChoice Survey::choose(const Views& views, const std::stop_token& stop) {
    const auto earlier = std::exchange(shown_, {});
    const HoldsBlock holds = [&](size_t index, const Link& block) {
        const auto key = std::tuple(index, views[index]->head.hash, block.hash);
        if (earlier.contains(key)) shown_.insert(*earlier.find(key));
        if (shown_.contains(key)) return shown_.at(key);
        Route route({{&endpoints_[index]}}, {brief_retry_seconds, stop});
        route.limit_timeout(brief_timeout_seconds);
        try {
            const auto header =
                route.retry("a header", [&] { return api_->header_at(route, *identity_, block.position); });
            return shown_[key] = !header ? Holds::unknown : header->hash == block.hash ? Holds::yes : Holds::no;
        } catch (const GaveUp&) {
            return Holds::unknown;
        }
    };
    ChainChoice choice = choose_chain(views, finalized_, holds);
    // With no endpoint that could do better, the store must tell whether the difference matters.
    const bool is_alone_behind = views.size() == 1 && !choice.leader && is_of_kind(choice.standings[0], Kind::behind);
    if (is_alone_behind || std::ranges::all_of(choice.standings, std::bind_back(is_of_kind, Kind::forked)))
        choice = choose_chain(views, std::nullopt, holds);
    if (is_alone_behind) choice.standings[0]->kind = Kind::behind;
    if (std::ranges::any_of(choice.standings, std::bind_back(is_of_kind, Kind::rival))) choice.leader.reset();
    if (!choice.leader) shown_.clear();
    return choice;
}

void Survey::adopt(const Sightings& sightings, const ChainChoice& choice) {
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < nodes_.size(); ++i) {
        std::optional<Route::Node>& node = nodes_[i];
        if (sightings[i] && sightings[i]->view) {
            const auto& standing = choice.standings[i];
            const bool is_trusted = standing && standing->trusted && (choice.leader || standing->kind == Kind::behind);
            node = is_trusted ? std::optional(Route::Node{&endpoints_[i], *standing->trusted, sightings[i]->outages})
                              : std::nullopt;
        } else if (node && choice.leader) {
            // It may come back, but the chain has moved on without it.
            node->view = finalized_part(node->view).value_or(node->view);
        }
    }
    if (!choice.leader) return;
    view_ = nodes_[*choice.leader]->view;
    view_->why_behind = status_of(*choice.leader, *sightings[*choice.leader], choice).detail;
    if (choice.standings[*choice.leader]->kind != Kind::behind) finalized_ = view_->finalized;
}

NodeStatus Survey::status_of(size_t index, const Sighting& sighting, const ChainChoice& choice) const {
    const std::string& label = statuses_[index].endpoint;
    const auto status = [&](NodeState state, std::string_view words) {
        return NodeStatus{label, state, fmt::format("{} {}", label, words)};
    };
    if (!sighting.view) return {label, NodeState::unreachable, sighting.failure};
    if (!choice.standings[index]) {
        const bool has_our_id = sighting.identity.network == identity_->network;
        return status(NodeState::other_network,
                      "is on another network, " + (has_our_id ? "with another genesis" : sighting.identity.network));
    }
    const ChainView& view = *sighting.view;
    const std::string head = describe(api_->layer(), {view.head.position, view.head.position + 1});
    if (choice.standings[index]->kind == Kind::rival) {
        return status(NodeState::forked, fmt::format("and another node are of different networks: they have finalized "
                                                     "different blocks at {}",
                                                     view.finalized->position));
    }
    if (choice.standings[index]->kind == Kind::forked)
        return status(NodeState::forked, fmt::format("is on a fork: its head, {}, is not on the chain", head));
    if (view.state != NodeState::in_sync) return status(view.state, view.why_behind);
    if (choice.standings[index]->kind == Kind::behind)
        return status(NodeState::behind, fmt::format("is behind: its head, {}, lacks the finalized block", head));
    return {label};
}

void Survey::report(const Sightings& sightings, const ChainChoice& choice) {
    for (size_t i = 0; i < sightings.size(); ++i) {
        if (!sightings[i]) continue;
        const NodeStatus status = status_of(i, *sightings[i], choice);
        const NodeState before = std::exchange(statuses_[i], status).state;
        // With no leader, the caller tells the cause.
        if (before == status.state || !choice.leader) continue;
        if (status.state != NodeState::in_sync) {
            log::warning("{}{}", status.detail, i == choice.leader ? "" : "; going on with the other endpoints");
        } else if (before != NodeState::unreachable || sightings.size() > 1) {
            log::info("{} is in sync again", status.endpoint);
        }
    }
    note_nodes(api_->layer(), statuses_);
}

void Survey::set_child_decides_from(Position position) {
    const std::scoped_lock lock(mutex_);
    child_decides_from_ = position;
}

ChainView Survey::view() const {
    const std::scoped_lock lock(mutex_);
    ChainView view = *view_;
    view.child_decides_from = child_decides_from_;
    return view;
}

std::vector<Route::Node> Survey::nodes() const {
    std::vector<Route::Node> found;
    const std::scoped_lock lock(mutex_);
    for (const auto& node : nodes_) {
        if (node) found.emplace_back(*node).view.child_decides_from = child_decides_from_;
    }
    std::ranges::stable_sort(found, std::greater(), [](const Route::Node& node) { return node.view.head.position; });
    return found;
}

}  // namespace chainkeep
