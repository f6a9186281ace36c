#include "monitor/health.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include "base/time.hpp"
#include "monitor/node_status.hpp"

namespace chainkeep::health {
namespace {

/// A pass that takes longer than this has found more than the usual few blocks.
constexpr double longest_routine_pass_seconds = 30;

std::mutex mutex;
std::vector<const Activity*> activities;
std::map<Layer, double> last_completed;

/// Ends a reason, if none of the layer's nodes is in sync.
std::string fault_of_nodes(Layer layer) {
    std::string text;
    for (const NodeStatus& node : nodes_of(layer)) {
        if (node.state == NodeState::in_sync) return "";
        text += (text.empty() ? ": " : "; ") + node.detail;
    }
    return text;
}

}  // namespace

Activity::Activity(Layer layer, std::string name)
    : layer_(layer), name_(std::move(name)), due_since_(steady_seconds()) {
    const std::scoped_lock lock(mutex);
    activities.push_back(this);
}

Activity::~Activity() {
    const std::scoped_lock lock(mutex);
    std::erase(activities, this);
}

void Activity::begin_pass() {
    const std::scoped_lock lock(mutex);
    if (!due_since_) due_since_ = steady_seconds();
}

void Activity::end_pass(Pass pass) {
    const bool caught_up = pass == Pass::caught_up;
    const std::scoped_lock lock(mutex);
    caught_up_ = caught_up;
    if (caught_up) due_since_.reset();
}

void note_completed(Layer layer) {
    const std::scoped_lock lock(mutex);
    last_completed[layer] = steady_seconds();
}

double Activity::seconds_waited() const {
    return due_since_ ? steady_seconds() - std::max(*due_since_, last_completed[layer_]) : 0;
}

bool Activity::is_behind() const {
    return !caught_up_ || (due_since_ && steady_seconds() - *due_since_ > longest_routine_pass_seconds);
}

std::optional<std::string> why_stalled(double patience_seconds) {
    const std::scoped_lock lock(mutex);
    for (const Activity* activity : activities) {
        if (const double waited = activity->seconds_waited(); waited > patience_seconds) {
            return fmt::format("the {} layer has work due at {}, and has completed none for {:.0f} s{}",
                               name_of(activity->layer_), activity->name_, waited, fault_of_nodes(activity->layer_));
        }
    }
    return std::nullopt;
}

std::optional<std::string> why_behind() {
    const std::scoped_lock lock(mutex);
    if (activities.empty()) return "it is starting";
    for (const Activity* activity : activities) {
        if (activity->is_behind())
            return fmt::format("the {} layer is behind at {}{}", name_of(activity->layer_), activity->name_,
                               fault_of_nodes(activity->layer_));
    }
    return std::nullopt;
}

std::optional<Stall> stall_of(Layer layer, double patience_seconds) {
    const std::scoped_lock lock(mutex);
    for (const Activity* activity : activities) {
        const double waited = activity->seconds_waited();
        if (activity->layer_ == layer && waited > patience_seconds)
            return Stall{{Timestamp::now().unix_seconds - static_cast<int64_t>(waited)}, activity->name_};
    }
    return std::nullopt;
}

bool has_caught_up(Layer layer) {
    const std::scoped_lock lock(mutex);
    const auto is_of_layer = [&](const Activity* activity) { return activity->layer_ == layer; };
    return std::ranges::any_of(activities, is_of_layer) &&
           std::ranges::none_of(activities, [&](const Activity* one) { return is_of_layer(one) && one->is_behind(); });
}

}  // namespace chainkeep::health
