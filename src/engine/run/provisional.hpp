#pragma once

#include "engine/run/runner.hpp"

namespace chainkeep {

/// What a node works out at the head can be wrong where a position that it depends on was empty or replaced, as the
/// node may have used an orphan's state. This asks for those rows once more, soon enough that the node still has the
/// state, and replaces those that differ. The loader's finalized mark says how far that is done, so the next process
/// finishes what this one leaves. Throws GaveUp.
void confirm_provisional(Runner& runner, Chosen& chosen, const RetryBudget& budget);

/// The mark that a loader can have once its provisional rows are confirmed. Nothing for one that has no such rows.
std::optional<Position> finalized_mark(const Loader& loader, Position settled_end);

}  // namespace chainkeep
