#include "node/chain_source.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "base/stop.hpp"

namespace chainkeep {
namespace {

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

void ChainSource::with_each(const std::vector<Endpoint*>& endpoints, double retry_seconds,
                            const std::function<void(Route&)>& work, const std::stop_token& stop) const {
    // With others to turn to, one endpoint is not waited for.
    const bool alone = endpoints.size() == 1;
    const double brief = std::min(retry_seconds, 0.5);
    for (Retry rounds(alone ? 0 : retry_seconds, 1, stop);;) {
        std::vector<std::string> causes;
        for (Endpoint* endpoint : endpoints) {
            try {
                Route route({endpoint}, alone ? retry_seconds : brief, alone ? policy_.retry_seconds : brief, stop);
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

ChainView ChainSource::survey(const std::stop_token& stop) {
    const bool first_contact = endpoints_where(is_admitted).empty();
    auto asked = endpoints_where([](const Endpoint& endpoint) { return !endpoint.is_shunned(); });
    if (asked.empty()) asked = endpoints_where([](const Endpoint&) { return true; });

    std::optional<ChainView> best;
    const auto ask = [&](Route& route) {
        if (!is_admitted(route.endpoint())) admit(route);
        const ChainView view = ask_view(route);
        route.endpoint().set_view(view);
        if (!best) best = view;
        if (view.head.position > best->head.position) best->head = view.head;
        if (view.finalized_position() > best->finalized_position()) best->finalized = view.finalized;
    };
    with_each(asked, first_contact ? policy_.first_contact_seconds : policy_.retry_seconds, ask, stop);
    return *best;
}

Position ChainSource::oldest(Position from, const std::stop_token& stop) {
    Position oldest = no_end;
    const auto search = [&](Route& route) {
        const Position found = find_oldest(*read(route, {}), from, route.endpoint().view()->head);
        if (found > from) route.endpoint().oldest = found;
        oldest = std::min(oldest, found);
    };
    with_each(endpoints_where(is_admitted), policy_.retry_seconds, search, stop);
    return oldest;
}

Route ChainSource::route_to(Range range, size_t attempt, const std::stop_token& stop) {
    auto endpoints = endpoints_where([&](const Endpoint& endpoint) {
        return is_admitted(endpoint) && Range{endpoint.oldest, endpoint.view()->head.position + 1}.contains(range);
    });
    if (endpoints.empty()) endpoints = endpoints_where(is_admitted);
    // Neighbouring ranges start at different endpoints, which shares out the load.
    const size_t turn = range.begin / std::max<uint64_t>(range.size(), 1) + attempt;
    std::ranges::rotate(endpoints, endpoints.begin() + static_cast<ptrdiff_t>(turn % endpoints.size()));
    if (attempt == 0) std::ranges::stable_partition(endpoints, std::not_fn(&Endpoint::is_shunned));
    return {std::move(endpoints), policy_.retry_seconds, policy_.retry_seconds, stop};
}

Edges ChainSource::fetch(Range range, size_t attempt, const RecordVisitor& visit, const std::stop_token& stop) {
    Route route = route_to(range, attempt, stop);
    try {
        return walk_chain(*read(route, range), range, visit);
    } catch (BadData& error) {
        error.prefix_path(route.endpoint().url().label());
        throw;
    }
}

Retry ChainSource::new_retry(const std::stop_token& stop) const {
    return {policy_.retry_seconds, endpoints_.size(), stop};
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
