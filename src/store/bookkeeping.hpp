#pragma once

#include "store/coverage.hpp"

namespace chainkeep {

/// What a commit does to the state tables.
struct Bookkeeping {
    /// Whole chunks, in which `spans` take the place of `spans_before`, which are all of the loader's.
    Range window;
    std::vector<Span> spans;
    std::vector<Span> spans_before;
    Checkpoint checkpoint;
    /// The store numbers them.
    std::vector<Change> changes;

    std::vector<Span> spans_of(Stage stage) const;
};

/// The stored spans of the commit's loader that overlap a range.
using SpanReader = std::function<std::vector<Span>(Range)>;

/// The rules of coverage, which are the same in every store. A store calls this while no other commit can land, and
/// writes the result in one step with the rows. Throws StaleBasis or LinkConflict.
Bookkeeping book(const Commit& commit, const SpanReader& read, const std::optional<Checkpoint>& checkpoint,
                 uint64_t chunk_size);

}  // namespace chainkeep
