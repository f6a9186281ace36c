#pragma once

#include "engine/run/runner.hpp"

namespace chainkeep {

/// Does all that is due of one loader in `range`, and lets the store pack it. Throws GaveUp, after doing the rest.
void fill(Runner& runner, Range range, const RetryBudget& budget);

/// What a pass over the chosen loaders is to leave in the store.
struct Pass {
    Range range;
    Position settled_end = no_end;
    /// What the nodes have pruned is tried again, and is a failure, only if the user has asked for the range.
    OnUnavailable on_unavailable = OnUnavailable::skip;
};

/// These fill the chain, if it is chosen; and the other chosen loaders, one after the other. Each throws GaveUp with
/// all its failures, after doing the rest.
void fill_chain(Indexer& indexer, const Pass& pass, const RetryBudget& budget);
void fill_others(Indexer& indexer, const Pass& pass, const RetryBudget& budget);

/// Where the store itself has the chain as settled up to, with no node to ask.
Position settled_end_of(StateReader& store, const Loader& chain);

/// Words for what a runner has found to be unavailable; nothing if it has not.
std::optional<std::string> describe_loss(Runner& runner);

/// `range`, and what the other chosen loaders need of `loader` around it.
Range with_margins(const Indexer& indexer, const Loader& loader, Range range);
inline Range blocks_needed(const Indexer& indexer, Range range) {
    return with_margins(indexer, indexer.chain(), range);
}

/// Drops the loaders that nobody named and that no node can serve for `newest`, the last block of the range to be
/// pruned. Records that the store has the rest.
void begin_loaders(Indexer& indexer, Range range, const std::optional<Link>& newest, const RetryBudget& budget);

}  // namespace chainkeep
