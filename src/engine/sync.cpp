#include "engine/sync.hpp"

#include "base/log.hpp"
#include "engine/follow/reorg.hpp"
#include "engine/plan/ask.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"
#include "engine/run/pruned.hpp"
#include "engine/run/stored_chain.hpp"

namespace chainkeep {
namespace {

/// A run of `sync`, which does all that it can before it reports what it could not.
class Sync {
  public:
    Sync(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget)
        : indexer_(indexer),
          info_(indexer.chain().info()),
          unit_(unit_of(info_.layer)),
          bounds_(bounds),
          budget_(budget) {}

    Range resolve_range(ChainView& view) {
        if (bounds_.finalized_only || !bounds_.has_end()) view = await_finality(*indexer_.source, view, budget_);
        bounds_.resolve_times(*indexer_.source, budget_);
        if (bounds_.since) throw GaveUp("the node has no blocks from {} on yet", to_iso(*bounds_.since));
        return {find_start(), find_end(view)};
    }

    void run() {
        ChainView view = indexer_.source->view();
        const Range range = resolve_range(view);
        const Range blocks = blocks_of(range, view);
        if (range.empty()) {
            explain_empty(range);
        } else {
            tell_plan(indexer_, range, budget_.stop);
            indexer_.on_plan(blocks);
            if (indexer_.stores_chain()) record_start(indexer_, blocks, budget_);
            record_request(indexer_, bounds_, range, blocks);
        }
        view = Reconciler(indexer_).catch_up(bounds_, view, budget_);
        if (!range.empty()) fill(range, blocks, view);
        failures_.add(out_of_reach_);
        failures_.throw_if_any();
        if (!bounds_.has_end() && view.finalized && !range.empty() && range.end <= view.head.position) {
            log::info("stopped after {} {}, as later ones are not finalized; --follow goes on to the head", unit_,
                      range.end - 1);
        }
    }

  private:
    Position find_start() const {
        if (bounds_.start) return *bounds_.start;
        const auto checkpoint = indexer_.store.checkpoint(info_.name);
        return checkpoint ? checkpoint->start : indexer_.source->oldest(0, budget_);
    }

    Position find_end(const ChainView& view) {
        // Without the blocks, nothing could tell a reorg later.
        const Position safe_end =
            std::min(bounds_.safe_end(view), indexer_.stores_chain() ? no_end : view.settled_end());
        // On a chain without finality, the next run mends what a reorg does to this one's last blocks.
        Position end = std::min(safe_end, view.finalized ? view.settled_end() : view.end());
        if (bounds_.has_end()) end = bounds_.end.value_or(no_end);
        if (!view.why_behind.empty() && (end > safe_end || !bounds_.end)) out_of_reach_.add(view.why_behind);
        if (end > safe_end) {
            end = safe_end;
            const bool held_back = safe_end <= view.head.position;
            out_of_reach_.add(held_back
                                  ? fmt::format("the {}s from {} on are still too near the head", unit_, end)
                                  : fmt::format("the node has no blocks after {} {} yet", unit_, view.head.position));
        }
        if (end > indexer_.chain().supported().end) {
            end = indexer_.chain().supported().end;
            out_of_reach_.add(indexer_.chain().unsupported_reason());
        }
        return end;
    }

    /// An open end needs no margin, as the next run carries on from it.
    Range blocks_of(Range range, const ChainView& view) const {
        if (range.empty()) return range;
        const Range needed = blocks_needed(indexer_, range);
        const Position end = std::min({needed.end, bounds_.safe_end(view), indexer_.chain().supported().end});
        return {bounds_.start ? needed.begin : range.begin, bounds_.has_end() ? end : range.end};
    }

    void explain_empty(Range range) {
        if (!out_of_reach_.empty() || bounds_.start == bounds_.end) return;
        if (bounds_.end) {
            out_of_reach_.add(
                fmt::format("this run would start at {} {}, and the end is not after that", unit_, range.begin));
        } else {
            out_of_reach_.add(fmt::format(
                "without --follow or an end, sync stops before {} {}, which is not yet finalized", unit_, range.end));
        }
    }

    void fill(Range range, Range blocks, const ChainView& view) {
        const OnUnavailable on_unavailable = bounds_.start ? OnUnavailable::retry : OnUnavailable::skip;
        if (indexer_.scope.derived) failures_.collect([&] { serve_requests(indexer_, budget_); });
        failures_.collect([&] { fill_chain(indexer_, {blocks, view.settled_end(), on_unavailable}, budget_); });
        if (indexer_.chosen.size() == 1 && indexer_.stores_chain()) return;
        begin_loaders(indexer_, range, last_block_of(range), budget_);
        indexer_.on_plan(blocks);
        failures_.collect([&] { fill_others(indexer_, {range, view.settled_end(), on_unavailable}, budget_); });
        tell_what_waits(range, view.settled_end());
    }

    /// Names each loader that had to leave a part of `range` for later.
    void tell_what_waits(Range range, Position settled_end) {
        const Coverage coverage = indexer_.store.coverage();
        for (const Chosen& chosen : indexer_.others()) {
            const Loader& loader = chosen.loader;
            const Goal goal(indexer_, loader, settled_end);
            // Further back, what is lacking has lost its inputs, and that is told of them.
            const Position known_end = std::max(coverage.end_of(info_.name, Stage::load),
                                                goal.kind() == LoaderKind::fetched ? settled_end : 0);
            const Position last_open = back_from(known_end, std::max(loader.reach(), loader.unit() - 1));
            const Range asked = bounds_.has_end() ? with_margins(indexer_, loader, range) : range;
            RangeSet left = goal.lacking(coverage, asked).clip({cell_of(last_open, loader.unit()).begin, no_end});
            left.remove(goal.possible(coverage, left.hull()));
            if (left.empty() || loader.looks_back()) continue;
            std::string message =
                fmt::format("{} is left pending for {}, until the store has the blocks that those depend on",
                            loader.name(), describe(info_.layer, left.hull()));
            bounds_.has_end() ? out_of_reach_.add(std::move(message)) : log::info("{}", message);
        }
    }

    std::optional<Link> last_block_of(Range range) const {
        const auto span = indexer_.store.last_completed(info_, Stage::load, range.end);
        if (!span) return std::nullopt;
        const Range last_chunks{back_from(span->range.begin, indexer_.store.chunk_size()), range.end};
        const auto hashes = stored_hashes(indexer_.store, info_, last_chunks);
        return hashes.empty() ? std::nullopt : std::optional(Link{hashes.rbegin()->first, hashes.rbegin()->second});
    }

    Indexer& indexer_;
    const LoaderInfo& info_;
    std::string_view unit_;
    Bounds bounds_;
    const RetryBudget& budget_;
    Failures failures_;
    Failures out_of_reach_;
};

/// Loads a sparse chain wherever its source needs no node.
void fill_from_store(Indexer& indexer, const RetryBudget& budget) {
    Store& store = indexer.store;
    const std::string_view name = indexer.chain().name();
    const auto [ranges, finalized] = indexer.sparse_source->offline();
    if (ranges.empty()) return;
    // Stored blocks that are not final may be orphans, and only a node can tell.
    const auto mark = store.checkpoint(name).and_then([](const Checkpoint& of) { return of.finalized; });
    const RangeSet unsure = store.coverage().completed(name, Stage::load).clip({mark ? *mark + 1 : 0, no_end});
    if (finalized > mark && (unsure.empty() || unsure.front().begin > finalized))
        store.commit(Finalize{name, *finalized});

    Goal goal(indexer, indexer.chain());
    goal.has_source = true;
    goal.scope.raw = true;
    Runner runner(indexer, goal);
    for (const Range range : ranges.ranges()) fill(runner, range, budget);
}

}  // namespace

void sync(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget) {
    Sync(indexer, bounds, budget).run();
}

Range range_to_sync(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget) {
    ChainView view = indexer.source->view();
    return Sync(indexer, bounds, budget).resolve_range(view);
}

void transform(Indexer& indexer, const std::stop_token& stop) {
    const RetryBudget budget{.stop = stop};
    Failures failures;
    failures.collect([&] { fill_chain(indexer, {all_positions}, budget); });
    if (indexer.sparse_source != nullptr) failures.collect([&] { fill_from_store(indexer, budget); });
    failures.collect([&] { serve_requests(indexer, budget); });
    failures.collect([&] { fill_others(indexer, {all_positions}, budget); });
    failures.throw_if_any();
}

}  // namespace chainkeep
