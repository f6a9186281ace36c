#include "node/lookout.hpp"

#include "base/time.hpp"

namespace chainkeep {
namespace {

constexpr double seconds_between_sync_questions = 5;
/// A node that is in sync may be this far from the head that it has heard of.
constexpr uint64_t usual_distance = 4;
/// A head may move this far between two looks at a fast chain.
constexpr uint64_t usual_step = 16;

}  // namespace

Sighting Lookout::look(Route route) {
    try {
        if (!identity_) {
            const bool is_beacon = api_.layer() == Layer::consensus;
            identity_ = route.retry(is_beacon ? "a beacon node's genesis" : "an execution node's chain id",
                                    [&] { return api_.identity(route); });
        }
        ChainView view = route.retry("the head", [&] { return ask(route); });
        return {.identity = *identity_, .view = std::move(view), .was_reset = was_reset_, .outages = outages_};
    } catch (const GaveUp& error) {
        return {.failure = error.what()};
    }
}

/// The identity is asked after the head, so that it vouches for that.
ChainView Lookout::ask(Route& route) {
    ChainView view = api_.view(route, *identity_, last_);
    const bool continues = last_ && (view.head.hash == last_->head.hash || view.head.parent == last_->head.hash);
    if (!continues || endpoint_.outages() != outages_) identify(route, view);
    last_ = view;
    add_sync_state(route, view);
    return view;
}

void Lookout::identify(Route& route, const ChainView& view) {
    const uint64_t outages = endpoint_.outages();
    const Identity found = api_.identity(route);
    const bool is_routine =
        last_ && outages == outages_ && !was_reset_ && found.network == identity_->network &&
        Range{last_->head.position + 1, last_->head.position + usual_step}.contains(view.head.position) &&
        view.finalized.value_or(Link()).hash == last_->finalized.value_or(Link()).hash;
    if (!is_routine) {
        const auto genesis = api_.genesis_hash(route, found);
        was_reset_ = genesis && first_genesis_.try_emplace(found.network, *genesis).first->second != genesis;
        next_sync_question_ = 0;
    }
    outages_ = outages;
    if (std::exchange(*identity_, found).network == found.network) return;
    last_.reset();
    throw Retryable("it has changed to another network, {}", found.network);
}

void Lookout::add_sync_state(Route& route, ChainView& view) {
    if (sync_target_ || steady_seconds() >= next_sync_question_) {
        sync_target_ = api_.sync_target(route);
        next_sync_question_ = steady_seconds() + seconds_between_sync_questions;
    }
    if (!sync_target_) return;
    const uint64_t distance = back_from(*sync_target_, view.head.position);
    view.distance = std::max(view.distance, distance);
    // A node that has found no peer yet knows of no head but its genesis.
    if (view.state != NodeState::in_sync || (distance <= usual_distance && view.head.position > 0)) return;
    view.state = NodeState::syncing;
    view.why_behind = fmt::format("is syncing, and {} {}s behind", distance, unit_of(api_.layer()));
}

std::future<Sighting> Lookout::look_aside(uint32_t most_timeout_seconds, double retry_seconds) {
    const std::scoped_lock lock(mutex_);
    task_ = decltype(task_)([=, this](const std::stop_token& stop) {
        Route route({{&endpoint_}}, {retry_seconds, stop});
        route.limit_timeout(most_timeout_seconds);
        return look(std::move(route));
    });
    if (!thread_.joinable()) {
        thread_ = std::jthread([this](const std::stop_token& stop) {
            for (std::unique_lock own(mutex_); wanted_.wait(own, stop, [&] { return task_.valid(); }); own.lock()) {
                auto task = std::move(task_);
                own.unlock();
                task(stop);
            }
        });
    }
    wanted_.notify_one();
    return task_.get_future();
}

}  // namespace chainkeep
