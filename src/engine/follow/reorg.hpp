#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// Makes the stored blocks part of the nodes' chain.
class Reconciler {
  public:
    /// Within `forced`, even finalized blocks may be replaced.
    explicit Reconciler(const Indexer& indexer, Range forced = {}) : indexer_(indexer), forced_(forced) {}

    /// After a reorg, one commit replaces the orphaned rows with the new chain's, as far as the old ones went and no
    /// further than `end`, and removes all that depended on them. Then it records what `view` has finalized. Gives the
    /// last loaded span. Throws ChainParted where no reorg can explain the difference.
    std::optional<Span> reconcile(const ChainView& view, Position end, const RetryBudget& budget);

    /// The same, again for as long as the chain or the store moves meanwhile. Gives the view that it ended with.
    ChainView catch_up(const Bounds& bounds, ChainView view, const RetryBudget& budget);

  private:
    void check_last_block(const ChainView& view, const RetryBudget& budget) const;

    const Indexer& indexer_;
    Range forced_;
    /// The head, and the end, of the last call that got past `check_last_block`.
    Hash seen_head_{};
    Position seen_end_ = 0;
};

}  // namespace chainkeep
