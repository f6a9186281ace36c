#pragma once

#include "net/retry.hpp"
#include "source/chain_walk.hpp"
#include "table/scope.hpp"

namespace chainkeep {

/// What a job wants of a sparse chain.
struct Order {
    Range range;
    /// The longer range that is due, and that later jobs go on with.
    Range part_of;
    LoaderOptions options;
    /// The options with which the raw table has all of `range`, if those rows may be used again.
    std::optional<LoaderOptions> kept;
    Tie tie = Tie::near;
    /// The source may stop once it has enough for a commit, or can get no further.
    bool may_stop_early = false;
    /// All that is stored after it goes with its commit.
    bool replaces_the_rest = false;
};

/// A stored range that may lack rows, and is to be fetched again.
struct Doubt {
    Range range;
    Edges edges;
};

/// The source has dropped what it was doing, and will go another way when it is asked again.
struct StartOver : Error {
    using Error::Error;
};

/// The rows that an order calls kept cannot be used.
struct KeptDamaged : Error {
    using Error::Error;
};

/// Where the engine gets the records of a sparse chain. It knows the head only through the layer's `Source`.
class SparseSource {
  public:
    virtual ~SparseSource() = default;

    /// Visits in order the wanted blocks, each block that is not settled, and the last block that it gets to. Gives the
    /// edges of the range up to that one. Throws as `Source::fetch` does, StartOver or KeptDamaged.
    virtual Edges fetch(const Order& order, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) = 0;
    /// What it can give with no node, which is all settled, and the last block that the store has as finalized.
    struct Offline {
        RangeSet ranges;
        std::optional<Position> finalized;
    };
    virtual Offline offline() = 0;
    /// What was last fetched from `begin` on has been committed.
    virtual void note_stored(Position begin) = 0;
    /// Gives each doubt once.
    virtual std::vector<Doubt> take_doubts() = 0;
};

}  // namespace chainkeep
