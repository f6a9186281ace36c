#include "node/chain_source.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/finishing.hpp"
#include "base/log.hpp"
#include "base/stop.hpp"
#include "codec/hex.hpp"

namespace chainkeep {
namespace {

/// Drops those that `is_worse`, unless that is all of them.
void prefer(std::vector<Route::Node>& nodes, const std::function<bool(const Route::Node&)>& is_worse) {
    if (!std::ranges::all_of(nodes, is_worse)) std::erase_if(nodes, is_worse);
}

bool is_shunned(const Route::Node& node) {
    return node.endpoint->is_shunned();
}

}  // namespace

ChainSource::ChainSource(const std::vector<NodeUrl>& urls, const FetchPolicy& policy, std::unique_ptr<NodeApi> api,
                         const std::stop_token& stop)
    : survey_(urls, policy, std::move(api)) {
    survey_.run({policy.first_contact_seconds, stop});
}

double ChainSource::round_trip_seconds() const {
    return std::ranges::min(survey_.endpoints() | std::views::transform(&Endpoint::round_trip_seconds));
}

void ChainSource::check_identity(Route& route) const {
    const std::string network = survey_.api().identity(route).network;
    if (network != survey_.identity().network) throw Retryable("it is on another network, {}", network);
}

/// Networks may share a genesis block, but none after it.
void ChainSource::check_chain(Route& route) const {
    const auto& finalized = route.view().finalized;
    if (!finalized || finalized->position == 0) return check_identity(route);
    if (survey_.api().header_of(route, survey_.identity(), finalized->hash)) return;
    check_identity(route);
    throw Retryable("it no longer has the finalized block, {}", to_hex(finalized->hash));
}

Route ChainSource::route_over(std::vector<Route::Node> nodes, const RetryBudget& budget,
                              const Route::Check& check) const {
    return {std::move(nodes), budget, survey_.policy().retry_seconds, [this, check](Route& route) {
                check_identity(route);
                check_chain(route);
                if (check) check(route);
            }};
}

void ChainSource::confirm(const std::vector<Route::Node>& nodes, const RetryBudget& budget, const Route::Check& check) {
    const bool alone = endpoint_count() == 1;
    for (const Route::Node& node : nodes) {
        Route route({node},
                    alone ? budget : RetryBudget{std::min(budget.retry_seconds, brief_retry_seconds), budget.stop},
                    survey_.policy().retry_seconds);
        try {
            route.retry("proof of its chain", [&] { check ? check(route) : check_chain(route); });
        } catch (const GaveUp& error) {
            if (alone) throw;
            throw Retryable("{}", error.what());
        }
    }
}

void ChainSource::with_each(const std::vector<Route::Node>& nodes, const RetryBudget& budget,
                            const std::function<void(Route&)>& work) const {
    const bool alone = nodes.size() == 1;
    const RetryBudget brief{std::min(budget.retry_seconds, brief_retry_seconds), budget.stop};
    for (Retry rounds({alone ? 0 : budget.retry_seconds, budget.stop}, 1);;) {
        std::vector<std::string> causes;
        for (const Route::Node& node : nodes) {
            try {
                Route route = alone ? route_over({node}, budget) : Route({node}, brief);
                if (!alone && rounds.failures() == 0) route.limit_timeout(brief_timeout_seconds);
                work(route);
            } catch (const GaveUp& error) {
                causes.emplace_back(error.what());
            }
        }
        if (causes.size() < nodes.size()) {
            for (const std::string& cause : causes) log::warning("{}; going on with the other endpoints", cause);
            return;
        }
        rounds.after_failure(fmt::to_string(fmt::join(causes, "; ")));
    }
}

Position ChainSource::oldest(Position from, const RetryBudget& budget) {
    constexpr double fresh_seconds = 0.5;
    if (const std::scoped_lock lock(mutex_);
        steady_seconds() < last_oldest_.good_until && (from == last_oldest_.from || from == last_oldest_.oldest))
        return last_oldest_.oldest;
    std::vector<Route::Node> nodes = survey_.nodes();
    if (nodes.empty()) throw GaveUp("no node is on the chain");
    prefer(nodes, [&](const Route::Node& node) { return node.view.head.position < from; });
    Position oldest = no_end;
    with_each(nodes, budget, [&](Route& route) {
        const Position found = ask_oldest(route, from);
        if (found > from) route.retry("proof of its chain", [&] { check_chain(route); });
        route.endpoint().oldest = found > from ? found : std::min<Position>(route.endpoint().oldest, from);
        oldest = std::min(oldest, found);
    });
    const std::scoped_lock lock(mutex_);
    last_oldest_ = {from, oldest, steady_seconds() + fresh_seconds};
    return oldest;
}

Route ChainSource::route_to_head(const RetryBudget& budget) {
    std::vector<Route::Node> nodes = survey_.nodes();
    const Hash head = view().head.hash;
    std::erase_if(nodes, [&](const Route::Node& node) { return node.view.head.hash != head; });
    if (nodes.empty()) throw Retryable("no node has the chain's head any more");
    std::ranges::stable_partition(nodes, std::not_fn(is_shunned));
    return route_over(std::move(nodes), budget);
}

Route ChainSource::route_to(Range range, size_t attempt, const RetryBudget& budget, const Route::Check& check) {
    return route_among([](const Endpoint& /*any*/) { return true; }, range, attempt, budget, check);
}

Route ChainSource::route_among(const Usable& usable, Range range, size_t attempt, const RetryBudget& budget,
                               const Route::Check& check) {
    if (attempt > 0) survey_.refresh(budget.stop);
    std::vector<Route::Node> nodes = survey_.nodes();
    std::erase_if(nodes, [&](const Route::Node& node) {
        return node.view.head.position + 1 < range.end || !usable(*node.endpoint);
    });
    if (nodes.empty())
        throw Retryable("no node on the chain has reached {} {}", unit_of(survey_.api().layer()), range.end - 1);
    prefer(nodes, [&](const Route::Node& node) { return node.endpoint->oldest > range.begin; });
    // Neighbouring ranges start at different endpoints, which shares out the load. Near the head, all start at the
    // one whose head we follow.
    const bool settled = range.end <= view().settled_end();
    const size_t turn = (settled ? range.begin / std::max<uint64_t>(range.size(), 1) : 0) + attempt;
    std::ranges::rotate(nodes, nodes.begin() + static_cast<ptrdiff_t>(turn % nodes.size()));
    if (attempt == 0) std::ranges::stable_partition(nodes, std::not_fn(is_shunned));
    return route_over(std::move(nodes), budget, check);
}

Edges ChainSource::fetch(Range range, Tie tie, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) {
    Route route = route_to(range, attempt, budget);
    bool has_any = false;
    const RecordVisitor counted = [&](Record& record) {
        visit(record);
        has_any = true;
    };
    try {
        return walk_over(route, range, tie, counted, [&](Route& over) { return read(over, range); });
    } catch (const Interrupted&) {
        if (has_any && is_still_on_chain(route)) std::throw_with_nested(CutShort());
        throw;
    } catch (const GaveUp&) {
        // The node cannot confirm its chain now. With no outage since the survey, it is taken to be the same node.
        if (has_any && route.endpoint().is_out_of_quota() && route.endpoint().outages() == route.node().outages)
            std::throw_with_nested(CutShort());
        throw;
    }
}

bool ChainSource::is_still_on_chain(const Route& route) const {
    const Finishing finishing;
    Route last({route.node()}, {});
    last.limit_timeout(1);
    try {
        check_chain(last);
        return true;
    } catch (const Error& error) {
        log::debug("dropping the blocks in hand: {}", error.what());
        return false;
    }
}

Edges ChainSource::walk(Range range, Tie tie, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget,
                        const std::function<std::unique_ptr<ChainReader>(Route&)>& make_reader) {
    Route route = route_to(range, attempt, budget);
    return walk_over(route, range, tie, visit, make_reader);
}

Edges ChainSource::walk_over(Route& route, Range range, Tie tie, const RecordVisitor& visit,
                             const std::function<std::unique_ptr<ChainReader>(Route&)>& make_reader) {
    try {
        const Edges edges = walk_chain(*make_reader(route), range, tie, visit);
        // The blocks link, so the last endpoint vouches for all, unless they end in one that the survey saw.
        if (edges.last != route.view().tip_for(range).hash) confirm({route.node()}, route.budget());
        return edges;
    } catch (BadData& error) {
        error.prefix_path(route.endpoint().url().label());
        throw;
    }
}

class ChainSource::RoutedReplies : public Replies {
  public:
    RoutedReplies(ChainSource& nodes, const Inquiry& inquiry, size_t attempt, const RetryBudget& budget)
        : nodes_(nodes),
          check_(inquiry.depends_on.empty() ? nullptr : nodes.covering(inquiry.depends_on.end - 1, inquiry.anchor)),
          route_(check_ ? nodes.route_to(inquiry.depends_on, attempt, budget, check_) : nodes.route_to_head(budget)),
          answers_(nodes.answers(route_, inquiry)) {}

    void get(size_t index, const Feed& feed) override { answers_(index, feed); }

    void confirm() override {
        // Requests that were sent ahead would else hold the places that the check needs.
        answers_ = nullptr;
        nodes_.confirm(route_.nodes_asked(), route_.budget(), check_);
    }

  private:
    ChainSource& nodes_;
    Route::Check check_;
    Route route_;
    Answers answers_;
};

std::unique_ptr<Replies> ChainSource::ask(const Inquiry& inquiry, size_t attempt, const RetryBudget& budget) {
    return std::make_unique<RoutedReplies>(*this, inquiry, attempt, budget);
}

void ChainSource::read_headers(const std::function<void(ChainReader&)>& work, const RetryBudget& budget) {
    Route route = route_to_head(budget);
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
