#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/range.hpp"
#include "base/time.hpp"
#include "table/loader.hpp"

namespace chainkeep {

enum class Stage : uint8_t { load, transform };

inline constexpr std::array stages{Stage::load, Stage::transform};

enum class Status : uint8_t {
    completed,
    failed,
    /// Pruned at the node. It is no fault, and is tried again only when asked for.
    unavailable,
};

std::string_view name_of(Stage stage);
std::string_view name_of(Status status);

/// The host and process that we are.
const std::string& worker_id();

/// What a store knows of one range, for one loader and stage. It never crosses a line of the chunk grid.
struct Span {
    std::string loader;
    Stage stage{};
    Range range;
    Status status{};
    /// Of a completed span. `raw` is of the load stage; `derived`, `senders` and `inputs` are of the transform stage.
    Scope scope;
    /// Of a completed span. They fix every block in between, so they are also the digest of a transform's input.
    Edges edges;
    uint32_t loader_version = 0;
    std::string error;
    std::string worker;
    Timestamp created_at;
    Timestamp updated_at;

    bool completed(Stage in) const { return stage == in && status == Status::completed; }
    bool operator==(const Span&) const = default;
};

using SpanVisitor = std::function<void(const Span&)>;

/// How far a loader is complete without a gap.
struct Checkpoint {
    std::string loader;
    /// Where the store began.
    Position start = 0;
    /// The first position from `start` on that is not loaded, and the first that is not transformed.
    Position next_to_load = 0;
    Position next = 0;
    /// The newest finalized block that a node has reported. Of a dataset: how far its rows are final.
    std::optional<Position> finalized;

    bool operator==(const Checkpoint&) const = default;
};

std::optional<Checkpoint> checkpoint_of(std::string_view loader, std::vector<Checkpoint> checkpoints);

enum class ChangeKind : uint8_t { appended, replaced, rolled_back };

std::string_view name_of(ChangeKind kind);

/// An entry of the log that consumers follow.
struct Change {
    uint64_t id = 0;
    std::string loader;
    /// The last stage whose tables changed.
    Stage stage{};
    ChangeKind kind{};
    Range range;
    Timestamp changed_at;
};

/// Stored blocks that left the chain.
struct Reorg {
    uint64_t id = 0;
    std::string loader;
    /// From the first position that was wrong, to the end of what was stored.
    Range range;
    /// Nothing if no stored block, nor the parent of one, is still on the chain.
    std::optional<Hash> ancestor;
    Hash old_head{};
    Hash new_head{};
    Timestamp detected_at;
};

/// One atomic step: the rows of a range, and what coverage is to say of it.
struct Commit {
    enum class Replaces : uint8_t {
        /// No rows change. `spans` are failed or unavailable, and count only where nothing is completed. With
        /// none, `range` loses those that it has.
        nothing,
        derived_rows,
        all_rows,
    };

    const LoaderInfo* loader = nullptr;
    Replaces replaces{};
    Range range;
    /// The hashes at the two ends of `range`, for any span that it cuts.
    Edges edges;
    std::vector<Span> spans;
    /// The completed spans that overlapped `range` when the work was planned. If they have changed, so may the work.
    std::vector<Span> basis;
    /// Moves the checkpoint's start down to here; or up, if nothing before is completed.
    std::optional<Position> start;
    /// Moves the checkpoint's finalized block up to here.
    std::optional<Position> finalized;
    /// The stored blocks that this makes final, as they were when they were held against the node's chain.
    struct Checked {
        Range range;
        std::vector<Span> loaded;
    };
    std::optional<Checked> checked;
    /// From here on its node had not finalized the chain, so its blocks may be orphans, and must not pass as final.
    Position unfinalized_from = no_end;
    /// Is logged with the commit that mends it. The finalized block moves down to before it, if need be.
    std::optional<Reorg> reorg;

    /// The tables in which `range` is replaced.
    Tables tables() const;
    /// The part of `range` that `spans` cover. The rest is left empty.
    Range written() const;
};

/// The completed ones among `spans` that overlap `range`, in a fixed order: a commit's basis.
std::vector<Span> completed_within(std::vector<Span> spans, Range range);
/// The same, of the load stage alone.
std::vector<Span> loaded_within(const std::vector<Span>& spans, Range range);

/// A commit was refused, as it does not fit what the store now holds.
struct Conflict : Error {
    using Error::Error;
};

struct StaleBasis : Conflict {
    StaleBasis() : Conflict("another worker, or a reorg, changed the range first") {}
};

struct BehindFinality : Conflict {
    explicit BehindFinality(Position finalized)
        : Conflict("the store is finalized up to {}, and the node is not, so it may be on a fork", finalized) {}
};

struct LinkConflict : Conflict {
    LinkConflict(Range stored, Position boundary, bool of_payloads)
        : Conflict("the {} before and from {} do not link", of_payloads ? "payloads" : "blocks", boundary),
          neighbour(stored),
          only_payloads(of_payloads) {}

    Range neighbour;
    /// The blocks link, so this is no reorg of stored ones.
    bool only_payloads;
};

}  // namespace chainkeep
