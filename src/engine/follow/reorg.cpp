#include "engine/follow/reorg.hpp"

#include "base/log.hpp"
#include "codec/hex.hpp"
#include "engine/follow/divergence.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/sparse_chain.hpp"
#include "engine/run/stored_chain.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {
namespace {

/// A node that has pruned the stored blocks cannot speak against them.
bool can_compare(const Indexer& indexer, Position stored_end, const ChainView& view, const RetryBudget& budget) {
    return view.head.position <= stored_end + longest_walk || indexer.source->oldest(stored_end, budget) <= stored_end;
}

void replace_orphans(const Indexer& indexer, const Reorg& reorg, Position end, const RetryBudget& budget) {
    const LoaderInfo& info = indexer.chain().info();
    Range orphaned{reorg.range.begin, no_end};
    Position first_changed = orphaned.begin;
    // The ancestor has a new child, which may have decided otherwise about its payload.
    if (indexer.chain().depends_on_child(orphaned.begin)) {
        const auto span = indexer.store.last_completed(info, Stage::load, orphaned.begin);
        if (span && span->range.end >= orphaned.begin) {
            const auto before = stored_hashes(indexer.store, info, {span->range.begin, orphaned.begin});
            if (!before.empty()) first_changed = before.rbegin()->first;
            orphaned.begin = span->range.begin;
        }
    }
    // The orphans must go even if their replacements have to wait.
    if (!has_earlier_ranges(indexer, orphaned.begin)) end = 0;
    Job job;
    job.way = Fetch{reorg, {first_changed, no_end}};
    job.range = {orphaned.begin, std::max(reorg.range.begin, std::min(end, reorg.range.end))};
    job.basis = completed_within(indexer.store.spans(info, orphaned), orphaned);
    if (std::ranges::none_of(job.basis, [&](const Span& span) { return span.edges.last == reorg.old_head; }))
        throw StaleBasis();
    job.scope = widened(indexer.chain(), Goal(indexer, indexer.chain()).scope, job.basis);
    fetch_blocks(indexer, job, OnConflict::refuse, budget);
    metrics::note_reorg(info.layer);
    log::warning("reorg: {} left the chain, whose head is now {}", indexer.describe(reorg.range),
                 to_hex(reorg.new_head));
}

bool is_on_nodes_chain(const Indexer& indexer, Range range, const RetryBudget& budget) {
    const LoaderInfo& info = indexer.chain().info();
    const auto top = indexer.store.last_completed(info, Stage::load, range.end);
    if (!top) throw StaleBasis();
    bool agrees = false;
    indexer.source->read_headers(
        [&](ChainReader& node) {
            agrees = !find_reorg(indexer.store, info, *top, node, {range.end, range.end, Tie::far});
        },
        budget);
    return agrees;
}

/// Holds the end of each imported range against the nodes' chain. Its hashes tie the rest to that.
void link_imports(const Indexer& indexer, const ChainView& view, const RetryBudget& budget) {
    const std::string_view name = indexer.chain().name();
    if (indexer.store.coverage().unlinked(name).empty()) return;
    const uint64_t last_change = indexer.store.last_change();
    for (const Range range : indexer.store.coverage().unlinked(name).clip({0, view.head.position + 1}).ranges()) {
        if (!can_compare(indexer, range.end, view, budget)) {
            log::info("{} were imported and stay unlinked, as the node's history begins after them",
                      indexer.describe(range));
        } else if (is_on_nodes_chain(indexer, range, budget)) {
            indexer.store.commit(MarkLinked{name, range}, {last_change, {{name, Stage::load, range, RangeSet(range)}}});
            log::info("{} were imported, and are on the node's chain", indexer.describe(range));
        } else {
            log::warning("{} were imported, and are not on the node's chain; maintain fix --force replaces them",
                         indexer.describe(range));
        }
    }
}

/// One look at how the stored chain stands to the nodes'.
class Inspection {
  public:
    Inspection(const Indexer& indexer, const ChainView& view, const RetryBudget& budget, Range forced)
        : indexer_(indexer),
          info_(indexer.chain().info()),
          store_(indexer.store),
          view_(view),
          budget_(budget),
          forced_(forced) {
        const auto checkpoint = store_.checkpoint(info_.name);
        if (checkpoint) mark_ = checkpoint->finalized;
        if (checkpoint && view.finalized_position() > mark_) {
            last_change_ = store_.last_change();
            loaded_ = store_.coverage().completed(info_.name, Stage::load);
            newly_final_ = {mark_ ? *mark_ + 1 : 0, view.settled_end()};
        }
        top_ = store_.last_completed(info_, Stage::load, no_end);
    }

    const std::optional<Span>& top() const { return top_; }

    std::optional<Reorg> find_orphans() {
        if (!top_) return std::nullopt;
        if (!can_compare(indexer_, top_->range.end, view_, budget_)) {
            // Stored blocks that were never final may be orphans, and a 404 can fake that they are pruned.
            const Position last = top_->range.end - 1;
            if (last > mark_ && !store_.coverage().unlinked(info_.name).contains(last)) newly_final_ = {};
            return std::nullopt;
        }
        // A run that stops short of the finalized block is tied to it by nothing else.
        for (const Range run : loaded_.ranges()) {
            if (!run.overlaps(newly_final_) || run.end > view_.finalized->position ||
                !can_compare(indexer_, run.end, view_, budget_))
                continue;
            if (auto reorg = compare(run.end, Tie::far)) return reorg;
        }
        // The quick way can land on an orphan that the node serves by position.
        if (!compare_unjudged(no_end, Tie::near)) return std::nullopt;
        return compare(no_end, Tie::far);
    }

    void record_finality() const {
        if (newly_final_.empty()) return;
        check_finalized_block();
        // Only the blocks that were held against the node's chain may become final.
        const InputGuard guard{last_change_, {{info_.name, Stage::load, newly_final_, loaded_.clip(newly_final_)}}};
        CrossCheck& other_layer = indexer_.cross_check;
        try {
            other_layer.commit_if_agreed(info_.layer, other_layer.stored(info_.layer, newly_final_), [&] {
                store_.commit(Finalize{info_.name, *view_.finalized_position()}, guard);
            });
        } catch (const BadData& disagreement) {
            throw Error("{}", disagreement.what());
        }
    }

  private:
    /// The first position that may be replaced unasked.
    Position floor() const {
        const Position end = top_->range.end;
        if (!mark_) return back_from(end, ChainView::deepest_reorg);
        const bool is_loose = end <= *mark_ && view_.finalized_position() >= mark_;
        return is_loose ? back_from(end, most_loose_orphans) : *mark_ + 1;
    }

    std::optional<Reorg> compare_unjudged(Position below, Tie tie) const {
        std::optional<Reorg> reorg;
        const Comparing how{below, forced_.empty() ? floor() : std::min(floor(), forced_.begin), tie};
        indexer_.source->read_headers([&](ChainReader& node) { reorg = find_reorg(store_, info_, *top_, node, how); },
                                      budget_);
        return reorg;
    }

    std::optional<Reorg> compare(Position below, Tie tie) const {
        auto reorg = compare_unjudged(below, tie);
        if (!reorg || forced_.contains(reorg->range.begin)) return reorg;
        const Position wrong = reorg->range.begin;
        const std::string_view unit = unit_of(info_.layer);
        if (wrong < floor()) {
            refuse(wrong, mark_ ? fmt::format(", and the store has {} {} as finalized", unit, *mark_)
                                : fmt::format(", over {} {}s deep", ChainView::deepest_reorg, unit));
        }
        if (reorg->ancestor.value_or(Hash{}) == Hash{} && !shares_an_earlier_block(wrong))
            refuse(wrong, ", and they have no block in common, as when a chain is reset");
        return reorg;
    }

    /// A store that began near the head can lose all of its few blocks to an ordinary reorg. After a reset, the node
    /// has not finalized as much as it had, and does not know the old chain.
    bool shares_an_earlier_block(Position first_wrong) const {
        if (first_wrong == 0) return false;
        const bool is_shallow = top_->range.end - first_wrong <= ChainView::deepest_reorg;
        if (is_shallow && mark_ && view_.finalized_position() >= mark_) return true;
        const auto lowest = store_.last_completed(info_, Stage::load, first_wrong + 1);
        if (!lowest) return false;
        bool is_known = false;
        indexer_.source->read_headers(
            [&](ChainReader& node) { is_known = node.header_of(lowest->edges.parent).has_value(); }, budget_);
        return is_known;
    }

    [[noreturn]] void refuse(Position wrong, std::string_view how) const {
        // The URL may have come to serve another network since the survey, which is no reason to stop for good.
        const ChainView now = indexer_.source->survey(budget_);
        if (now.settled_end() < view_.settled_end()) throw Retryable("the node's chain has changed meanwhile");
        Position start = 0;
        indexer_.source->read_headers([&](ChainReader& node) { start = agreed_before(store_, info_, node, wrong); },
                                      budget_);
        throw ChainParted(
            info_.layer, start,
            fmt::format("the node's chain differs from the store's at {} {}{}", unit_of(info_.layer), wrong, how));
    }

    /// Behind a balancer, the head and the finalized block can be of two chains.
    void check_finalized_block() const {
        const Link& finalized = *view_.finalized;
        if (!loaded_.contains(finalized.position)) return;
        const auto stored = stored_hashes(store_, info_, {finalized.position, finalized.position + 1});
        if (stored.empty() ? !info_.is_sparse : stored.begin()->second != finalized.hash)
            throw BadData("the node's finalized block, {}, is not on the chain of its head", to_hex(finalized.hash));
    }

    const Indexer& indexer_;
    const LoaderInfo& info_;
    Store& store_;
    const ChainView& view_;
    const RetryBudget& budget_;
    Range forced_;
    /// The last position that the store has as finalized.
    std::optional<Position> mark_;
    std::optional<Span> top_;
    /// What the view makes final, and what the store had when that was found.
    Range newly_final_;
    uint64_t last_change_ = 0;
    RangeSet loaded_;
};

}  // namespace

/// Where a block's rows depend on its child, the last stored block's may be outdated by a child that is not stored. It
/// is then fetched again, just as when the next commit finds that it does not link.
void Reconciler::check_last_block(const ChainView& view, const RetryBudget& budget) const {
    const LoaderInfo& info = indexer_.chain().info();
    Store& store = indexer_.store;
    if (!indexer_.chain().depends_on_child(view.head.position)) return;
    auto span = store.last_completed(info, Stage::load, no_end);
    if (!span || !indexer_.chain().depends_on_child(span->range.end) || span->range.end > view.head.position ||
        span->range.end <= store.checkpoint(info.name)->finalized ||
        !can_compare(indexer_, span->range.end, view, budget))
        return;
    while (span && span->edges.parent == span->edges.last)
        span = store.last_completed(info, Stage::load, span->range.begin);
    const auto stored = span ? stored_hashes(store, info, span->range) : std::map<Position, Hash>();
    if (stored.empty()) return;

    const Position last = stored.rbegin()->first;
    Edges now;
    indexer_.source->fetch({last, last + 1}, Tie::near, 0, [&](Record& record) { now = record.edges(); }, budget);
    if (now.last != span->edges.last || now.carried_out == span->edges.carried_out) return;
    fetch_blocks(indexer_, plan_refetch(store, Goal(indexer_, indexer_.chain()), span->range), OnConflict::refuse,
                 budget);
    metrics::note_reorg(info.layer);
    log::warning("reorg: the block after {} {} was replaced, and with it the status of its payload",
                 unit_of(info.layer), last);
}

std::optional<Span> Reconciler::reconcile(const ChainView& view, Position end, const RetryBudget& budget) {
    metrics::note_head(indexer_.store.layer(), view.head.position + view.distance);
    // A longer chain gives a new block to store, whose commit makes the same check.
    if (view.head.hash != seen_head_ && (end <= seen_end_ || seen_head_ == Hash{})) check_last_block(view, budget);
    seen_head_ = view.head.hash;
    seen_end_ = end;
    for (bool has_mended = false;; has_mended = true) {
        Inspection inspection(indexer_, view, budget, forced_);
        const auto reorg = inspection.find_orphans();
        if (!reorg) {
            inspection.record_finality();
            return inspection.top();
        }
        if (has_mended) throw Conflict("the stored blocks have left the chain again");
        replace_orphans(indexer_, *reorg, std::min(end, view.end()), budget);
    }
}

ChainView Reconciler::catch_up(const Bounds& bounds, ChainView view, const RetryBudget& budget) {
    for (Retry tries(budget, /*ways=*/3);; view = indexer_.source->survey(budget)) {
        try {
            seen_head_ = {};
            reconcile(view, bounds.safe_end(view), budget);
            link_imports(indexer_, view, budget);
            return view;
        } catch (const Conflict& conflict) {
            tries.after_failure(conflict);
        } catch (const Retryable& error) {
            tries.after_failure(error);
        }
    }
}

}  // namespace chainkeep
