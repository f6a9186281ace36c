#include "contracts/event_source.hpp"

#include "base/log.hpp"
#include "contracts/event_fetch.hpp"
#include "contracts/registry.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {

EventSource::EventSource(const execution::EventsLoader& loader, StoreReader& store, ExecutionNodes* nodes,
                         Blocks blocks)
    : loader_(loader), store_(store), blocks_(blocks) {
    if (nodes != nullptr) endpoints_.emplace(*nodes);
}

Edges EventSource::fetch(const Order& order, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) {
    if (definitions_number(store_) != loader_.definitions_number()) throw execution::ContractsChanged();
    std::unique_lock with_children(children_mutex_, std::defer_lock);
    execution::Children* children = nullptr;
    if (order.range.end > loader_.sequential_from()) {
        with_children.lock();
        children = &children_.before(store_, order.range.begin);
    }
    EventFetch fetch(*this, order, children, attempt, budget);
    const Doubt fetched = fetch.run(visit);
    if (children != nullptr) check_for_late_children(order, fetched, *children);

    const Believed believed{fetched, fetch.believed()};
    if (std::ranges::any_of(believed.endpoints, [&](const Endpoint* one) { return endpoints_->is_distrusted(*one); }))
        throw StartOver("another worker has found an endpoint wrong");
    const std::scoped_lock lock(mutex_);
    uncommitted_.insert_or_assign(order.range.begin, believed);
    return fetched.edges;
}

/// A child that an earlier fetch has missed is also missing from all that was stored after it.
void EventSource::check_for_late_children(const Order& order, const Doubt& fetched,
                                          const execution::Children& children) {
    if (order.replaces_the_rest) return;
    RangeSet later;
    for (const Run& run : store_.coverage().runs(loader_.name())) {
        if (!run.completed(Stage::load)) continue;
        later.add(run.range.clip({fetched.range.end, no_end}));
        later.remove(loader_.outgrown(run));
    }
    const auto is_of_children_later = [&](const execution::Watch& watch) {
        return !watch.emitters.children_of.empty() && !later.clip(watch.blocks).empty();
    };
    if (std::ranges::none_of(loader_.definitions().watches, is_of_children_later)) return;

    execution::Children stored;
    read_children(store_, fetched.range, stored);
    if (!children.has_more_than(stored, fetched.range)) return;
    log::warning("a factory has children in {} that the store lacked, so the events from there on are fetched again",
                 describe(Layer::execution, fetched.range));
    const std::scoped_lock lock(mutex_);
    doubts_.push_back(fetched);
    throw StartOver("the later blocks must be cleared first");
}

SparseSource::Offline EventSource::offline() {
    const execution::BlocksLoader blocks({});
    const Range wanted = loader_.definitions().blocks().clip({0, settled_end_of(store_, blocks)});
    return {store_.coverage().completed(blocks.name(), Stage::transform).clip(wanted),
            store_.checkpoint(blocks.name()).and_then([](const Checkpoint& of) { return of.finalized; })};
}

void EventSource::note_stored(Position begin) {
    const std::scoped_lock lock(mutex_);
    const auto landed = uncommitted_.extract(begin);
    if (!landed || landed.mapped().endpoints.empty()) return;
    const Believed& next = landed.mapped();
    // A follower would else add an entry for each step.
    const auto before = std::ranges::find_if(stored_, [&](const Believed& one) {
        return one.fetched.range.end == begin && one.endpoints == next.endpoints;
    });
    if (before == stored_.end()) return stored_.push_back(next);
    before->fetched = {before->fetched.range.hull(next.fetched.range), before->fetched.edges.then(next.fetched.edges)};
}

std::vector<Doubt> EventSource::take_doubts() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(stored_, [&](const Believed& one) {
        const bool is_doubted =
            std::ranges::any_of(one.endpoints, [&](const Endpoint* by) { return endpoints_->is_distrusted(*by); });
        if (is_doubted) doubts_.push_back(one.fetched);
        return is_doubted;
    });
    return std::exchange(doubts_, {});
}

}  // namespace chainkeep
