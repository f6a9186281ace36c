#include "engine/run/pruned.hpp"

#include "engine/run/reply_jobs.hpp"

namespace chainkeep {
namespace {

/// The nodes have nothing before `end`.
struct Horizon {
    Position end = 0;
    std::string cause;
};

Horizon horizon_of_chain(const Indexer& indexer, Position from, const RetryBudget& budget) {
    const Position oldest = indexer.source->oldest(from, budget);
    return {oldest, fmt::format("this node has no blocks before {} {} ({})", unit_of(indexer.store.layer()), oldest,
                                history_advice)};
}

/// It goes by whole pieces. What it leaves, the jobs find one by one.
Horizon horizon_of_replies(const Runner& runner, const Coverage& coverage, Range due, const RetryBudget& budget) {
    const uint64_t size = runner.piece_size();
    const auto lack_at = [&](uint64_t piece) {
        return ReplyJobs(runner.indexer, runner.goal)
            .probe({std::max(piece * size, due.begin), (piece + 1) * size}, coverage, budget);
    };
    Range pieces{due.begin / size, due.end / size};
    const auto cause = pieces.size() < 3 ? std::nullopt : lack_at(pieces.begin);
    if (!cause) return {};
    // The last piece that starts without a reply may have some further on, so it stays.
    while (pieces.size() > 1) {
        const uint64_t middle = pieces.begin + pieces.size() / 2;
        (lack_at(middle) ? pieces.begin : pieces.end) = middle;
    }
    return {pieces.begin * size, *cause};
}

}  // namespace

void set_aside_pruned(Runner& runner, const Coverage& coverage, Range range, Position known_oldest,
                      const RetryBudget& budget) {
    // What is loaded needs no node.
    Goal loading = runner.goal;
    loading.scope.derived = false;
    const RangeSet to_fetch = loading.due(coverage, range);
    if (to_fetch.empty() || loading.kind() == LoaderKind::derived) return;
    const Horizon horizon =
        loading.kind() == LoaderKind::chain
            ? horizon_of_chain(runner.indexer, std::max(known_oldest, to_fetch.front().begin), budget)
            : horizon_of_replies(runner, coverage, to_fetch.hull(), budget);
    for (const Range pruned : to_fetch.clip({0, horizon.end}).ranges()) runner.mark_unavailable(pruned, horizon.cause);
}

void record_start(const Indexer& indexer, Range range, const RetryBudget& budget) {
    const auto checkpoint = indexer.store.checkpoint(indexer.chain().name());
    if (checkpoint && checkpoint->start <= range.begin) return;
    const Horizon horizon = horizon_of_chain(indexer, range.begin, budget);
    if (horizon.end < range.end) return indexer.store.commit(MoveStart{indexer.chain().name(), horizon.end});
    if (!checkpoint) throw GaveUp("{}", horizon.cause);
}

}  // namespace chainkeep
