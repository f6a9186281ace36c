#include "engine/follow/divergence.hpp"

#include "codec/hex.hpp"
#include "engine/run/stored_chain.hpp"
#include "source/chain_view.hpp"
#include "source/source.hpp"

namespace chainkeep {
namespace {

/// Walks down the node's chain.
class Descent {
  public:
    Descent(ChainReader& node, Tie tie) : node_(node), margin_(std::to_underlying(tie) - 1), at_(node.tip()) {}

    const Link& at() const { return at_; }

    /// Goes to the last block before `end`. With `known_parent` it may stop at that block's child, and says so.
    bool go_below(Position end, const std::optional<Hash>& known_parent) {
        if (at_.position > end + margin_ + longest_walk) leap_to(end + margin_);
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
    /// A leap lands this far above its aim, and the rest is walked.
    uint64_t margin_;
    Link at_;
};

/// Holds stored spans, from the top down, against the node's chain until they meet.
class Comparison {
  public:
    Comparison(StoreReader& store, const LoaderInfo& loader, Descent& descent, Position floor)
        : store_(store), loader_(loader), descent_(descent), floor_(floor) {}

    bool is_over() const { return ancestor || first_wrong < floor_; }

    void compare(const Span& span, const Link& head) {
        descent_.go_below(span.range.end, std::nullopt);
        const Link& at = descent_.at();
        const Range within_reach =
            loader_.is_sparse ? span.range.clip({std::min(back_from(floor_, 1), at.position), no_end}) : span.range;
        const auto hashes =
            at.hash == span.edges.last ? std::map<Position, Hash>() : stored_hashes(store_, loader_, within_reach);
        const auto is_stored = [&] {
            if (hashes.contains(at.position)) return hashes.at(at.position) == at.hash;
            if (!loader_.is_sparse || !within_reach.contains(at.position)) return false;
            // A sparse chain leaves out only settled blocks. Just below one that differs, they may still be orphans.
            const bool is_below_an_orphan = first_wrong != no_end || at.position + 1 == span.range.end;
            return !is_below_an_orphan || at.position < floor_ ||
                   at.position + ChainView::deepest_reorg < span.range.end;
        };
        if (at.hash == span.edges.last || (at.hash == head.hash && is_stored())) {
            ancestor = at.hash;
            return;
        }
        while (at.position >= span.range.begin && !is_stored()) {
            first_wrong = at.position;
            // The node need not have the parent: it may be the first that it has pruned.
            if (at.position == span.range.begin && at.parent == span.edges.parent) ancestor = at.parent;
            if (is_over() || !descent_.step()) return;
        }
        if (is_stored() || at.hash == span.edges.parent) ancestor = at.hash;
        first_wrong = is_stored() ? at.position + 1 : span.range.begin;
    }

    Position first_wrong = no_end;
    std::optional<Hash> ancestor;

  private:
    StoreReader& store_;
    const LoaderInfo& loader_;
    Descent& descent_;
    Position floor_;
};

bool has_last_block(StoreReader& store, const LoaderInfo& loader, ChainReader& node, const Span& span) {
    const auto hashes = stored_hashes(store, loader, span.range);
    if (hashes.empty()) return false;
    const auto header = node.header_at(hashes.rbegin()->first);
    return header && header->hash == hashes.rbegin()->second;
}

}  // namespace

std::optional<Reorg> find_reorg(StoreReader& store, const LoaderInfo& loader, const Span& top, ChainReader& node,
                                const Comparing& how) {
    Descent descent(node, how.tie);
    const Link head = descent.at();
    const Position below = std::min(how.below, head.position + 1);
    auto span = top.range.begin >= below ? store.last_completed(loader, Stage::load, below) : std::optional(top);
    if (!span || descent.go_below(span->range.end, span->edges.last)) return std::nullopt;

    Comparison comparison(store, loader, descent, how.floor);
    for (; span && !comparison.is_over(); span = store.last_completed(loader, Stage::load, span->range.begin))
        comparison.compare(*span, head);
    if (comparison.first_wrong == no_end) return std::nullopt;
    return Reorg{0,
                 std::string(loader.name),
                 {comparison.first_wrong, top.range.end},
                 comparison.ancestor,
                 top.edges.last,
                 head.hash,
                 Timestamp::now()};
}

Position agreed_before(StoreReader& store, const LoaderInfo& loader, ChainReader& node, Position wrong) {
    try {
        for (uint64_t distance = 1; distance <= wrong; distance *= 2) {
            const auto span = store.last_completed(loader, Stage::load, wrong - distance + 1);
            if (span && span->range.end <= wrong && has_last_block(store, loader, node, *span)) return span->range.end;
        }
    } catch (const Unavailable&) {
        // What the node has pruned may be the same or not.
        return store.checkpoint(loader.name)->start;
    }
    return std::min(wrong, store.checkpoint(loader.name)->start);
}

}  // namespace chainkeep
