#include "monitor/verdict.hpp"

#include <cmath>

#include <fmt/ranges.h>

namespace chainkeep {
namespace {

using enum Verdict::State;

struct Trouble {
    Verdict::State state;
    Timestamp since;
    std::string detail;

    auto operator<=>(const Trouble&) const = default;
};

std::optional<Trouble> trouble_with_nodes(const Notice& notice) {
    if (!notice.nodes_out_since) return std::nullopt;
    const bool is_syncing = std::ranges::any_of(notice.nodes, [](const NodeStatus& node) {
        return node.state == NodeState::syncing || node.state == NodeState::optimistic ||
               node.state == NodeState::behind;
    });
    // A run with an end asks a syncing node only for what it already has.
    if (is_syncing && !notice.intent.follows && !notice.stall) return std::nullopt;
    return Trouble{is_syncing ? node_syncing : node_unreachable, *notice.nodes_out_since,
                   fmt::to_string(fmt::join(notice.nodes | std::views::transform(&NodeStatus::detail), "; "))};
}

std::optional<Trouble> trouble_of(const Notice& notice, Timestamp now) {
    if (notice.is_frozen(now))
        return Trouble{stalled, notice.posted_at, fmt::format("the writer {} gives no sign of life", notice.writer)};
    if (auto trouble = trouble_with_nodes(notice)) return trouble;
    if (!notice.stall) return std::nullopt;
    return Trouble{
        stalled, notice.stall->since,
        fmt::format("the {} layer has work due at {}, and completes none", name_of(notice.layer), notice.stall->at)};
}

std::string describe(const Headway& headway) {
    return fmt::format("{} of {} {}{}", headway.done, headway.total, headway.unit,
                       headway.seconds_left ? fmt::format(", {} left", rough_duration(*headway.seconds_left)) : "");
}

void add_headway(Verdict& verdict, const std::vector<Notice>& notices) {
    std::vector<std::string> parts;
    Headway sum{.seconds_left = 0};
    for (const Notice& notice : notices) {
        if (notice.caught_up || !notice.headway) continue;
        parts.push_back(describe(*notice.headway));
        sum.done += notice.headway->done;
        sum.total += notice.headway->total;
        // They work side by side, and one that cannot tell may be the slowest.
        const auto own = notice.headway->seconds_left;
        sum.seconds_left = own && sum.seconds_left ? std::max(own, sum.seconds_left) : std::nullopt;
    }
    verdict.detail = fmt::to_string(fmt::join(parts, "; "));
    if (sum.total > 0) verdict.headway = sum;
}

bool follows_a_node(const Notice& notice) {
    return notice.intent.follows && notice.intent.fetches;
}

std::string unfollowed_layer(const std::vector<Notice>& notices, const std::vector<Layer>& stored_layers) {
    for (const Layer layer : stored_layers) {
        if (std::ranges::none_of(notices, [&](const Notice& one) { return one.layer == layer && follows_a_node(one); }))
            return fmt::format("nothing follows the {} layer", name_of(layer));
    }
    return "";
}

}  // namespace

std::string_view name_of(Verdict::State state) {
    return std::array{"node_unreachable", "node_syncing", "stalled", "faults", "catching_up", "in_sync", "no_writer"}
        .at(std::to_underlying(state));
}

std::string Verdict::title() const {
    if (state == State::faults) return fmt::format("{} fault{}", faults, faults == 1 ? "" : "s");
    std::string words(name_of(state));
    std::ranges::replace(words, '_', ' ');
    return words;
}

Verdict verdict_of(const std::vector<Notice>& notices, const std::vector<Layer>& stored_layers, size_t faults,
                   Timestamp now) {
    Verdict verdict{.faults = faults};
    std::optional<Trouble> worst;
    for (const Notice& notice : notices) {
        verdict.is_stalled = verdict.is_stalled || notice.stall || notice.is_frozen(now);
        if (const auto trouble = trouble_of(notice, now); trouble && (!worst || *trouble < *worst)) worst = trouble;
    }
    if (worst) {
        verdict.state = worst->state;
        verdict.since = worst->since;
        verdict.detail = worst->detail;
    } else if (faults > 0) {
        verdict.state = Verdict::State::faults;
    } else if (!std::ranges::all_of(notices, &Notice::caught_up)) {
        verdict.state = catching_up;
        add_headway(verdict, notices);
    } else if (std::ranges::any_of(notices, follows_a_node)) {
        verdict.state = in_sync;
        verdict.detail = unfollowed_layer(notices, stored_layers);
    } else if (!notices.empty()) {
        verdict.detail = "a transformer is waiting, and nothing is being loaded";
    }
    return verdict;
}

std::string rough_duration(uint64_t seconds) {
    constexpr uint64_t hour = 3600;
    constexpr uint64_t day = 24 * hour;
    if (seconds >= 2 * day) return fmt::format("{}d", seconds / day);
    if (seconds >= hour) return fmt::format("{}h{:02}m", seconds / hour, seconds / 60 % 60);
    return seconds >= 120 ? fmt::format("{}m", seconds / 60) : fmt::format("{}s", seconds);
}

double percent_of(uint64_t part, uint64_t whole) {
    return std::floor(1000 * static_cast<double>(part) / static_cast<double>(whole)) / 10;
}

}  // namespace chainkeep
