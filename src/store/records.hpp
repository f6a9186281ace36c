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

/// The host and process that we are.
const std::string& worker_id();

/// A row of `load_state_chunks` or `transformer_progress`: the part of a run that lies in one chunk.
struct Span : Run {
    /// Of a completed span. They fix every block in between, so they are also the digest of a transform's input.
    Edges edges;
    std::string worker;
    Timestamp created_at;
    Timestamp updated_at;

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
    /// The newest finalized block that a node has reported. Of a loader beside the chain: how far its rows are final.
    std::optional<Position> finalized;

    bool operator==(const Checkpoint&) const = default;
};

std::optional<Checkpoint> checkpoint_of(std::string_view loader, std::vector<Checkpoint> checkpoints);

enum class ChangeKind : uint8_t { appended, replaced, rolled_back, expired };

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

}  // namespace chainkeep
