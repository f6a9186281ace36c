#pragma once

#include "execution/events/children.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// Adds the children that the store has as announced in `range`.
void read_children(TableReader& store, Range range, execution::Children& children);

/// A copy of `contract_children`, which is brought up to date by reading only what has changed.
class StoredChildren {
  public:
    /// Those that were announced before `block`. What the caller adds to them lasts until the next call.
    execution::Children& before(StateReader& store, Position block);

  private:
    execution::Children children_;
    /// The copy is whole before this block, as of this entry of `changes`.
    Position end_ = 0;
    std::optional<uint64_t> last_change_;
};

}  // namespace chainkeep
