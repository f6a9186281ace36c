#pragma once

#include "store/commit.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// What a commit does to the state tables, and which rows it removes.
struct Bookkeeping {
    /// Whole chunks of one loader, in which `after` takes the place of all its spans.
    struct Window {
        std::string_view loader;
        Range range;
        std::vector<Span> before;
        std::vector<Span> after;
        uint64_t chunk_size = 0;
    };

    std::vector<Window> windows;
    Coverage coverage_before;
    Coverage coverage;
    std::vector<Checkpoint> checkpoints_before;
    /// In the order of their loaders' names.
    std::vector<Checkpoint> checkpoints;
    /// The store numbers the entries of both logs.
    std::vector<Change> changes;
    std::vector<Reorg> reorgs;
    /// The commit's Clear steps that have anything to remove.
    std::vector<Clear> cleared;

    /// Those that are new or have moved.
    std::vector<Checkpoint> moved_checkpoints() const;
    bool changes_nothing() const;
};

/// The rules of coverage, which are the same in every store. A store calls this while no other commit can land, and
/// writes the result in one step with the rows. Throws a Conflict.
Bookkeeping book(const Commit& commit, StateReader& stored, uint64_t chunk_size);

/// Throws StaleBasis unless the inputs still hold.
void check_inputs(const InputGuard& guard, StateReader& stored, const Coverage& coverage);

/// Those of `spans` that are of one stage.
std::vector<Span> of_stage(std::vector<Span> spans, Stage stage);

}  // namespace chainkeep
