#include "engine/prune/retention.hpp"

#include "base/log.hpp"
#include "engine/prune/prune.hpp"
#include "engine/repair/report.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t steps_a_period = 100;
constexpr double longest_pause_seconds = 3600;

}  // namespace

Position first_within(Source& source, int64_t seconds, const RetryBudget& budget) {
    const auto time_of = [&](Position position) {
        const auto time = source.time_of(position, budget);
        if (!time) throw Retryable("the node has fallen back to before {}", position);
        return time->unix_seconds;
    };
    const Position head = source.view().head.position;
    const int64_t first_second = time_of(head) - seconds;
    const Position oldest = source.oldest(0, budget);
    if (time_of(oldest) >= first_second) return 0;
    return bisect({oldest, head}, [&](Position position) { return time_of(position) >= first_second; });
}

Retention::Retention(Indexer& indexer, const Bounds& bounds) : indexer_(indexer) {
    if (bounds.keep) rules_.push_back({*bounds.keep, Clear::Why::expired});
    if (bounds.keep_raw) rules_.push_back({*bounds.keep_raw, Clear::Why::raw_expired});
}

void Retention::enforce(Position settled_end, const RetryBudget& budget) {
    for (Rule& rule : rules_) {
        if (settled_end < rule.next_settled_end && steady_seconds() < rule.next_time) continue;
        try {
            apply(rule, settled_end, budget);
        } catch (const GaveUp& error) {
            log::warning("cannot drop what is old yet: {}", error.what());
        } catch (const Retryable& error) {
            log::warning("cannot drop what is old yet: {}", error.what());
        }
    }
}

void Retention::apply(Rule& rule, Position settled_end, const RetryBudget& budget) {
    Store& store = indexer_.store;
    Source& source = *indexer_.source;
    const Position before = first_within(source, rule.seconds, budget);
    const uint64_t period = back_from(source.view().head.position, before);
    rule.next_settled_end = settled_end + std::max<uint64_t>(1, period / steps_a_period);
    rule.next_time = steady_seconds() + longest_pause_seconds;

    const auto expiries =
        plan_expiry(store, indexer_.catalogue, begun_loaders(store, indexer_.catalogue), before, rule.what);
    expire(store, expiries);
    for (const Expiry& expiry : expiries) {
        if (expiry.going.empty()) continue;
        log::info("dropped {} of {} for {}", rule.what == Clear::Why::expired ? "the rows" : "the replies",
                  expiry.step.loader->name, describe(store.layer(), expiry.going.hull()));
    }
}

}  // namespace chainkeep
