#include "node/chain_source.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/stop.hpp"

namespace chainkeep {
namespace {

constexpr uint32_t brief_timeout_seconds = 3;

bool is_admitted(const Endpoint& endpoint) {
    return endpoint.view().has_value();
}

}  // namespace

ChainSource::ChainSource(const std::vector<NodeUrl>& urls, const FetchPolicy& policy) : policy_(policy) {
    for (const NodeUrl& url : urls) endpoints_.emplace_back(url, policy_);
}

std::vector<Endpoint*> ChainSource::endpoints_where(const std::function<bool(const Endpoint&)>& wanted) {
    std::vector<Endpoint*> found;
    for (Endpoint& endpoint : endpoints_) {
        if (wanted(endpoint)) found.push_back(&endpoint);
    }
    return found;
}

void ChainSource::with_each(const std::vector<Endpoint*>& endpoints, const Effort& effort,
                            const std::function<void(Route&)>& work) const {
    // With others to turn to, one endpoint is not waited for.
    const bool alone = endpoints.size() == 1;
    const Effort brief{std::min(effort.retry_seconds, 0.3), effort.stop};
    for (Retry rounds({alone ? 0 : effort.retry_seconds, effort.stop}, 1);;) {
        std::vector<std::string> causes;
        for (Endpoint* endpoint : endpoints) {
            try {
                Route route({endpoint}, alone ? effort : brief, alone ? policy_.retry_seconds : 0);
                if (!alone && rounds.failures() == 0) route.limit_timeout(brief_timeout_seconds);
                work(route);
            } catch (const GaveUp& error) {
                causes.emplace_back(error.what());
            }
        }
        if (causes.size() < endpoints.size()) {
            for (const std::string& cause : causes) log::warning("{}; going on with the other endpoints", cause);
            return;
        }
        rounds.after_failure(fmt::to_string(fmt::join(causes, "; ")));
    }
}

double ChainSource::round_trip_seconds() const {
    return std::ranges::min(endpoints_ | std::views::transform(&Endpoint::round_trip_seconds));
}

ChainView ChainSource::survey(const Effort& effort) {
    auto asked = endpoints_where([](const Endpoint& endpoint) { return !endpoint.is_shunned(); });
    if (asked.empty()) asked = endpoints_where([](const Endpoint&) { return true; });

    std::optional<ChainView> best;
    with_each(asked, effort, [&](Route& route) {
        if (!is_admitted(route.endpoint())) admit(route);
        const ChainView view = ask_view(route);
        route.endpoint().set_view(view);
        if (!best) best = view;
        if (view.head.position > best->head.position) best->head = view.head;
        if (view.finalized_position() > best->finalized_position()) best->finalized = view.finalized;
    });
    return *best;
}

Position ChainSource::oldest(Position from, const Effort& effort) {
    constexpr double fresh_seconds = 0.5;
    if (const std::scoped_lock lock(mutex_);
        steady_seconds() < last_oldest_.good_until && (from == last_oldest_.from || from == last_oldest_.oldest))
        return last_oldest_.oldest;
    Position oldest = no_end;
    with_each(endpoints_where(is_admitted), effort, [&](Route& route) {
        const Position found = ask_oldest(route, from);
        if (found > from) route.endpoint().oldest = found;
        oldest = std::min(oldest, found);
    });
    const std::scoped_lock lock(mutex_);
    last_oldest_ = {from, oldest, steady_seconds() + fresh_seconds};
    return oldest;
}

/// What an endpoint said before it failed may be out of date.
std::vector<Endpoint*> ChainSource::furthest_first() {
    std::vector<std::tuple<bool, Position, Endpoint*>> ranked;
    for (Endpoint* endpoint : endpoints_where(is_admitted))
        ranked.emplace_back(!endpoint->is_shunned(), endpoint->view()->head.position, endpoint);
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const auto& rank) { return std::pair(std::get<0>(rank), std::get<1>(rank)); });
    return ranked | std::views::elements<2> | std::ranges::to<std::vector>();
}

Route ChainSource::route_to_head(const Effort& effort) {
    return {furthest_first(), effort, policy_.retry_seconds};
}

Route ChainSource::route_to(Range range, size_t attempt, const Effort& effort) {
    std::vector<Endpoint*> endpoints = furthest_first();
    const bool settled = range.end <= endpoints.front()->view()->settled_end();
    const auto lacks_it = [&](const Endpoint* endpoint) {
        return !Range{endpoint->oldest, endpoint->view()->head.position + 1}.contains(range);
    };
    if (!std::ranges::all_of(endpoints, lacks_it)) std::erase_if(endpoints, lacks_it);
    // Neighbouring ranges start at different endpoints, which shares out the load. Near the head, where endpoints
    // may be on different branches, all start at the one whose head we follow.
    const size_t turn = (settled ? range.begin / std::max<uint64_t>(range.size(), 1) : 0) + attempt;
    std::ranges::rotate(endpoints, endpoints.begin() + static_cast<ptrdiff_t>(turn % endpoints.size()));
    if (attempt == 0) std::ranges::stable_partition(endpoints, std::not_fn(&Endpoint::is_shunned));
    return {std::move(endpoints), effort, policy_.retry_seconds};
}

Edges ChainSource::fetch(Range range, size_t attempt, const RecordVisitor& visit, const Effort& effort) {
    Route route = route_to(range, attempt, effort);
    try {
        return walk_chain(*read(route, range), range, visit);
    } catch (BadData& error) {
        error.prefix_path(route.endpoint().url().label());
        throw;
    }
}

void ChainSource::read_headers(const std::function<void(ChainReader&)>& work, const Effort& effort) {
    Route route = route_to_head(effort);
    work(*read(route, all_positions));
}

Position find_oldest(ChainReader& reader, Position from, const Link& head) {
    // A node that started from a checkpoint has the genesis block too, so that one proves nothing.
    const Position lowest = std::max<Position>(from, 1);
    // An empty slot looks like a pruned one, so the bisection may stop too high. The parent of what it found tells.
    for (Link oldest = head; oldest.position > from;) {
        for (Position low = lowest; low < oldest.position;) {
            const Position middle = low == lowest ? low : low + (oldest.position - low) / 2;
            if (const auto header = reader.header_at(middle)) {
                oldest = *header;
            } else {
                low = middle + 1;
            }
        }
        if (oldest.position == from) break;
        const auto parent = reader.header_of(oldest.parent);
        if (!parent || parent->position >= oldest.position) return oldest.position;
        oldest = *parent;
    }
    return from;
}

}  // namespace chainkeep
