#pragma once

#include "engine/indexer.hpp"

namespace chainkeep {

/// What counts as due even where it is done.
enum class Redo : uint8_t { nothing, derived, all };

/// What to do about a range that the nodes were found to have pruned.
enum class OnUnavailable : uint8_t { skip, retry };

/// What a run is to leave in the store for one loader.
struct Goal {
    Goal(const Indexer& indexer, const Loader& of, Position settled = no_end,
         OnUnavailable unavailable = OnUnavailable::skip);

    /// Takes of `wanted` what applies to the loader.
    void set_scope(const Scope& wanted);

    /// The ranges of `range`, in whole units, that the store does not have as they are wanted.
    RangeSet lacking(const Coverage& coverage, Range range) const;
    /// The units of `range` that have their inputs, whether they are done or not.
    RangeSet possible(const Coverage& coverage, Range range) const;
    /// The ranges that are both lacking and possible.
    RangeSet due(const Coverage& coverage, Range range) const;

    /// Whether a run of the load stage has all that is wanted of it, unless it is outgrown; and one of the transform
    /// stage.
    bool is_loaded(const Run& run) const;
    bool is_derived(const Run& run) const;
    /// The positions that one stage has as they are wanted.
    RangeSet done(const Coverage& coverage, Stage stage) const;

    LoaderKind kind() const { return loader.info().kind(); }

    const Catalogue& catalogue;
    const Loader& loader;
    Scope scope;
    /// Without a source, only what is loaded can be due, unless the loader needs none.
    bool has_source;
    /// The chain is final before this. Above it, only as far as the stored blocks go is it known.
    Position settled_end;
    OnUnavailable on_unavailable;
    Redo redo = Redo::nothing;
    /// What is not to be fetched, although it is lacking.
    RangeSet set_aside;

  private:
    /// Whether a run has all that is wanted of `stage`, whatever its options.
    bool is_complete(const Run& run, Stage stage) const;
    bool has_options(const Run& run) const;
};

}  // namespace chainkeep
