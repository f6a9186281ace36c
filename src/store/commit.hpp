#pragma once

#include <variant>

#include "store/records.hpp"

namespace chainkeep {

/// Puts a draft's rows, and `spans`, in place of what a loader has in a range.
struct Replace {
    const LoaderInfo* loader = nullptr;
    /// The first stage that is replaced. From `transform`, the raw rows stay.
    Stage from{};
    Range range;
    /// The hashes at the two ends of `range`, for any span that it cuts.
    Edges edges;
    std::vector<Span> spans;
    /// The completed spans that overlapped `range` when the work was planned. If they have changed, so may the work.
    std::vector<Span> basis;

    /// The stored positions whose rows say something else from now on.
    Range changed;
    /// The longer range that is being replaced piece by piece. A store may get ready for the next pieces.
    Range part_of;
    /// From here on its node had not finalized the chain, so its blocks may be orphans, and must not pass as final.
    Position unfinalized_from = no_end;
    /// Its blocks came from no node, and so are unlinked until they join some that did.
    bool is_imported = false;
    /// It is logged with the commit that mends it. The finalized block moves down to before it, if need be.
    std::optional<Reorg> reorg;

    Tables tables() const { return from == Stage::load ? loader->tables() : loader->derived; }
    /// The part of `range` that `spans` cover. The rest is left empty.
    Range written() const;
};

/// Removes whatever a loader has in a range.
struct Clear {
    enum class Why : uint8_t {
        /// The range is then due again.
        stale,
        /// The range's end is the loader's new floor, and it has no rows before the range.
        expired,
        /// The same for its raw tables alone.
        raw_expired,
    };

    const LoaderInfo* loader = nullptr;
    Range range;
    /// Of a chain: the hashes at the two ends of `range`, for any span that it cuts.
    Edges edges;
    Why why = Why::stale;

    Tables tables() const;
};

/// Records what a run wants of a loader. What lies between that and all that earlier runs wanted is left out.
struct Ask {
    enum class Revives : uint8_t { nothing, rows, rows_and_raw };

    std::string_view loader;
    Range range;
    /// Up to here the range is sure to exist, and so is pending until it is loaded.
    Position sure_end = 0;
    /// What is wanted again, of all that was left out or has expired in the range.
    Revives revives{};
    /// The parts of the range that the run passes over.
    RangeSet skipped;
};

/// Records failed or unavailable `spans` of one stage, wherever nothing is completed. With no spans, `range` loses
/// those that it has.
struct MarkUndone {
    const LoaderInfo* loader = nullptr;
    Range range;
    std::vector<Span> spans;
};

/// Moves the checkpoint's start down to here; or up, if nothing before is completed.
struct MoveStart {
    std::string_view loader;
    Position start = 0;
};

/// Moves the checkpoint's finalized block up to here.
struct Finalize {
    std::string_view loader;
    Position finalized = 0;
};

/// Records that these imported blocks are on a node's chain.
struct MarkLinked {
    std::string_view loader;
    Range range;
};

/// Works out the layer's coverage again from all of its spans.
struct Recount {};

using CommitStep = std::variant<Replace, Clear, Ask, MarkUndone, MoveStart, Finalize, MarkLinked, Recount>;

/// Rows of a loader that some work was made from.
struct Input {
    std::string_view loader;
    Stage stage{};
    Range range;
    /// What was completed of that range.
    RangeSet completed;
};

/// Inputs hold as long as the same positions are completed, and no later entry of `changes` has rewritten any of them.
struct InputGuard {
    /// It is read before the inputs are.
    uint64_t last_change = 0;
    std::vector<Input> inputs;
};

/// One atomic change to a layer, which is refused unless its inputs still hold. It has at most one Replace, and at most
/// one step with a range for each loader.
struct Commit {
    std::vector<CommitStep> steps;
    InputGuard guard;

    /// Null if it has none.
    const Replace* replacement() const;
};

/// Gives the plan stage of `coverage` what `ask` says.
void record(const Ask& ask, Coverage& coverage);

/// The completed ones among `spans` that overlap `range`, in a fixed order: a commit's basis.
std::vector<Span> completed_within(std::vector<Span> spans, Range range);

/// A commit was refused, as it does not fit what the store now holds.
struct Conflict : Error {
    using Error::Error;
};

struct StaleBasis : Conflict {
    StaleBasis() : Conflict("another worker, or a reorg, changed the range first") {}
    explicit StaleBasis(std::string_view why) : Conflict("{}", why) {}
};

struct BehindFinality : Conflict {
    explicit BehindFinality(Position finalized)
        : Conflict("the store is finalized up to {}, and the node is not, so it may be on a fork", finalized) {}
};

struct LinkConflict : Conflict {
    LinkConflict(Range stored, const Span& first, const Span& next)
        : Conflict("the {} before and from {} do not link",
                   first.edges.last == next.edges.parent ? "payloads" : "blocks", next.range.begin),
          neighbour(stored),
          blocks_link(first.edges.last == next.edges.parent) {}

    Range neighbour;
    /// Only what the blocks carry on differs, so this is no reorg of stored ones.
    bool blocks_link;
};

}  // namespace chainkeep
