#pragma once

#include <optional>
#include <string>

#include "monitor/node_status.hpp"
#include "table/record.hpp"

namespace chainkeep {

/// Where a node says that its chain ends.
struct ChainView {
    /// The last block that the node has validated.
    Link head;
    std::optional<Link> finalized;
    /// The node's words, if it has no finalized block for now. Empty if it has one, or its chain never will.
    std::string why_not_finalized;

    /// `in_sync`, `syncing` or `optimistic`.
    NodeState state = NodeState::in_sync;
    /// For the last two, as in "is syncing, and 500 slots behind".
    std::string why_behind;
    /// How far the node knows the chain to go past `head`.
    uint64_t distance = 0;

    /// From this position on a block's rows depend on its child, so the last block can be neither stored nor final.
    Position child_decides_from = no_end;

    /// On a chain without finality, no reorg is expected to be deeper.
    static constexpr uint64_t deepest_reorg = 256;

    bool awaits_finality() const { return !finalized && !why_not_finalized.empty(); }
    /// The position after the last that can be stored.
    Position end() const { return end_at(head); }
    std::optional<Position> finalized_position() const {
        return finalized && end_at(*finalized) > 0 ? std::optional(end_at(*finalized) - 1) : std::nullopt;
    }
    /// The position after the last that no reorg is expected to reach.
    Position settled_end() const { return finalized ? end_at(*finalized) : back_from(head.position, deepest_reorg); }
    /// The surest block that a walk over `range` can end at.
    Link tip_for(Range range) const { return finalized && range.end <= end_at(*finalized) ? *finalized : head; }

  private:
    Position end_at(const Link& last) const { return last.position + (last.position < child_decides_from ? 1 : 0); }
};

}  // namespace chainkeep
