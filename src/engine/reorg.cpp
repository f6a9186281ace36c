#include "engine/reorg.hpp"

#include "base/log.hpp"
#include "codec/hex.hpp"
#include "engine/stored_chain.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {
namespace {

/// Up to this many headers are walked by parent hash; further down we go by position.
constexpr uint64_t longest_walk = 16;

/// Walks down the node's chain.
class Descent {
  public:
    explicit Descent(ChainReader& node) : node_(node), at_(node.tip()) {}

    const Link& at() const { return at_; }

    /// Goes to the last block before `end`. With `known_parent` it may stop at that block's child, and says so.
    bool go_below(Position end, const std::optional<Hash>& known_parent) {
        if (at_.position > end + longest_walk) leap_to(end);
        while (at_.position >= end) {
            if (at_.parent == known_parent) return true;
            if (!step()) return false;
        }
        return false;
    }

    /// False at genesis.
    bool step() {
        if (at_.position == 0) return false;
        const auto parent = node_.header_of(at_.parent);
        if (!parent || parent->position >= at_.position)
            throw BadData("the node does not know {}, the parent of its block at {}", to_hex(at_.parent), at_.position);
        at_ = *parent;
        return true;
    }

  private:
    /// Takes the first block that is the child of the one found before it, as a node may serve an orphan by position.
    void leap_to(Position position) {
        for (std::optional<Hash> before; position < at_.position; ++position) {
            const auto header = node_.header_at(position);
            if (header && header->parent == std::exchange(before, header->hash)) at_ = *header;
        }
    }

    ChainReader& node_;
    Link at_;
};

/// Holds stored spans, from the top down, against the node's chain until they meet.
class Comparison {
  public:
    Comparison(Store& store, const LoaderInfo& loader, Descent& descent)
        : store_(store), loader_(loader), descent_(descent), finalized_(store.checkpoint(loader.name)->finalized) {}

    void compare(const Span& span, const Link& head) {
        descent_.go_below(span.range.end, std::nullopt);
        const Link& at = descent_.at();
        const auto hashes =
            at.hash == span.edges.last ? std::map<Position, Hash>() : stored_hashes(store_, loader_, span.range);
        const auto is_stored = [&] { return hashes.contains(at.position) && hashes.at(at.position) == at.hash; };
        if (at.hash == span.edges.last || (at.hash == head.hash && is_stored())) {
            ancestor = at.hash;
            return;
        }
        while (at.position >= span.range.begin && !is_stored()) {
            mark_wrong(at.position);
            // The node need not have the parent: it may be the first that it has pruned.
            if (at.position == span.range.begin && at.parent == span.edges.parent) ancestor = at.parent;
            if (ancestor || !descent_.step()) return;
        }
        if (is_stored() || at.hash == span.edges.parent) ancestor = at.hash;
        mark_wrong(is_stored() ? at.position + 1 : span.range.begin);
    }

    std::optional<Position> first_wrong;
    std::optional<Hash> ancestor;

  private:
    void mark_wrong(Position position) {
        if (position <= finalized_) {
            throw PartedBelowFinality(
                "the node's chain differs from the store's at {0} {1}, and the store has {0} {2} as finalized; nothing "
                "was changed: is the node on the right chain? If so, maintain fix --force with a --start-{0} from "
                "before they part replaces the rest",
                unit_of(loader_.layer), position, *finalized_);
        }
        first_wrong = position;
    }

    Store& store_;
    const LoaderInfo& loader_;
    Descent& descent_;
    std::optional<Position> finalized_;
};

/// A node that has pruned the stored blocks cannot speak against them.
bool can_compare(const Pipeline& pipeline, const Span& top, const ChainView& view, const Effort& effort) {
    return view.head.position <= top.range.end + longest_walk ||
           pipeline.source->oldest(top.range.end, effort) <= top.range.end;
}

void replace_orphans(const Pipeline& pipeline, const Reorg& reorg, Position end, const Effort& effort) {
    const LoaderInfo& info = pipeline.loader.info();
    Range orphaned{reorg.range.begin, no_end};
    Position first_changed = orphaned.begin;
    // The ancestor has a new child, which may have decided otherwise about its payload.
    if (pipeline.loader.depends_on_child(orphaned.begin)) {
        const auto span = pipeline.store.last_completed(info.name, Stage::load, orphaned.begin);
        if (span && span->range.end >= orphaned.begin) {
            const auto before = stored_hashes(pipeline.store, info, {span->range.begin, orphaned.begin});
            if (!before.empty()) first_changed = before.rbegin()->first;
            orphaned.begin = span->range.begin;
        }
    }
    Job job{.from = Job::From::node,
            .range = {orphaned.begin, std::max(reorg.range.begin, std::min(end, reorg.range.end))},
            .basis = completed_within(pipeline.store.spans(info.name, orphaned), orphaned),
            .reorg = reorg,
            .changes = {first_changed, no_end}};
    if (job.basis.empty() ||
        std::ranges::none_of(job.basis, [&](const Span& span) { return span.edges.last == reorg.old_head; }))
        throw StaleBasis();
    job.scope = widened(pipeline.scope, job.basis);

    pipeline.run(job, Pipeline::OnConflict::refuse, effort);
    metrics::note_reorg(info.layer);
    log::warning("reorg: {} left the chain, whose head is now {}", describe(info.layer, reorg.range),
                 to_hex(reorg.new_head));
}

void record_finality(const Pipeline& pipeline, const ChainView& view) {
    const LoaderInfo& info = pipeline.loader.info();
    const auto checkpoint = pipeline.store.checkpoint(info.name);
    if (!checkpoint || view.finalized_position() <= checkpoint->finalized) return;
    const Range newly{checkpoint->finalized ? *checkpoint->finalized + 1 : 0, *view.finalized_position() + 1};
    try {
        pipeline.layers.commit_if_agreed(info.layer, pipeline.layers.stored(info.layer, newly), [&] {
            pipeline.store.draft()->commit({.loader = &info, .finalized = view.finalized_position()});
        });
    } catch (const BadData& disagreement) {
        throw Error("{}", disagreement.what());
    }
}

}  // namespace

std::optional<Reorg> find_reorg(Store& store, const LoaderInfo& loader, ChainReader& node) {
    Descent descent(node);
    const Link head = descent.at();
    // Read first: if another process mends the reorg meanwhile, this old head is gone, and our commit is refused.
    const auto top = store.last_completed(loader.name, Stage::load, no_end);
    auto span = top && top->range.begin > head.position
                    ? store.last_completed(loader.name, Stage::load, head.position + 1)
                    : top;
    if (!span || descent.go_below(span->range.end, span->edges.last)) return std::nullopt;

    Comparison comparison(store, loader, descent);
    for (; span && !comparison.ancestor; span = store.last_completed(loader.name, Stage::load, span->range.begin))
        comparison.compare(*span, head);
    if (!comparison.first_wrong) return std::nullopt;
    return Reorg{0,
                 std::string(loader.name),
                 {*comparison.first_wrong, top->range.end},
                 comparison.ancestor,
                 top->edges.last,
                 head.hash,
                 Timestamp::now()};
}

void mend_last_payload(const Pipeline& pipeline, const ChainView& view, const Effort& effort) {
    const LoaderInfo& info = pipeline.loader.info();
    auto span = pipeline.store.last_completed(info.name, Stage::load, no_end);
    if (!span || !pipeline.loader.depends_on_child(span->range.end) || span->range.end > view.head.position ||
        span->range.end <= pipeline.store.checkpoint(info.name)->finalized ||
        !can_compare(pipeline, *span, view, effort))
        return;
    while (span && span->edges.parent == span->edges.last)
        span = pipeline.store.last_completed(info.name, Stage::load, span->range.begin);
    const auto stored = span ? stored_hashes(pipeline.store, info, span->range) : std::map<Position, Hash>();
    if (stored.empty()) return;

    const Position last = stored.rbegin()->first;
    PayloadEdges now;
    const Edges edges =
        pipeline.source->fetch({last, last + 1}, 0, [&](Record& record) { now = record.payload_edges(); }, effort);
    if (edges.last != span->edges.last || now.last == span->edges.payloads.last) return;

    pipeline.run(pipeline.refetch(pipeline.scope, span->range), Pipeline::OnConflict::refuse, effort);
    metrics::note_reorg(info.layer);
    log::warning("reorg: the block after slot {} was replaced, and with it the status of its payload", last);
}

void reconcile(const Pipeline& pipeline, const ChainView& view, Position end, const Effort& effort) {
    const LoaderInfo& info = pipeline.loader.info();
    metrics::note_head(info.layer, view.head.position);
    const auto top = pipeline.store.last_completed(info.name, Stage::load, no_end);
    if (top && !can_compare(pipeline, *top, view, effort)) {
        // Stored blocks that were never final may be orphans, and a 404 can fake that they are pruned.
        if (top->range.end - 1 <= pipeline.store.checkpoint(info.name)->finalized) record_finality(pipeline, view);
        return;
    }
    const auto look = [&] {
        std::optional<Reorg> reorg;
        pipeline.source->read_headers([&](ChainReader& node) { reorg = find_reorg(pipeline.store, info, node); },
                                      effort);
        return reorg;
    };
    if (const auto reorg = top ? look() : std::nullopt) {
        replace_orphans(pipeline, *reorg, std::min(end, view.end()), effort);
        // A backend that lags may have served the orphans again, and once under the finalized mark they would stay.
        if (look()) throw StaleBasis();
    }
    record_finality(pipeline, view);
}

ChainView catch_up_with_reorgs(const Pipeline& pipeline, const Bounds& bounds, ChainView view, const Effort& effort) {
    for (Retry tries(effort, /*ways=*/3);; view = pipeline.source->survey(effort)) {
        try {
            mend_last_payload(pipeline, view, effort);
            reconcile(pipeline, view, bounds.safe_end(view), effort);
            return view;
        } catch (const Conflict& conflict) {
            tries.after_failure(conflict);
        } catch (const Retryable& error) {
            tries.after_failure(error);
        }
    }
}

}  // namespace chainkeep
