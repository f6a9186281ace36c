#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// The rows come from a source.
struct Fetch {
    /// For a job that mends one: all that is stored from the job's start on goes, however far the job reaches.
    std::optional<Reorg> reorg;
    /// The positions whose rows are taken to change, whatever is fetched.
    Range changes;
    /// The first reply comes from the node, even where the stored one before it could be used again.
    bool asks_afresh = false;
    /// Of a sparse chain: as in an `Order`.
    std::optional<LoaderOptions> kept;
    bool may_stop_early = false;
    /// The source is no node, but files or a database.
    bool is_import = false;
};

/// The rows come from the loader's raw table.
struct Replay {
    /// Of a chain: the range to read around the job's, and what its blocks must link to.
    Range input;
    Edges edges;
};

/// The rows come from other loaders' rows.
struct Derive {};

/// One commit's worth of one loader's work.
struct Job {
    std::variant<Fetch, Replay, Derive> way;
    Range range;
    Scope scope;
    /// The loader's completed spans in `range`, when the job was planned.
    std::vector<Span> basis;
    /// Of a loader beside the chain: what the store had by then, and the other loaders' rows that the job builds on.
    Coverage coverage;
    InputGuard guard;

    /// The longer range that is due, and that later jobs go on with.
    Range part_of;
    /// Takes the rows in place of the store. BadData then ends the job, and is not mended.
    Draft* audit = nullptr;

    const Fetch* fetch() const { return std::get_if<Fetch>(&way); }
    /// The first stage that its commit replaces.
    Stage stage() const { return std::holds_alternative<Replay>(way) ? Stage::transform : Stage::load; }
    /// The part of the job that ends at `end`.
    Job up_to(Position end) const {
        Job part = *this;
        part.range.end = end;
        part.basis = completed_within(basis, part.range);
        return part;
    }
};

}  // namespace chainkeep
