#pragma once

#include "source/source.hpp"

namespace chainkeep {

/// What the user asked for. Ends are exclusive.
struct Bounds {
    std::optional<Position> start;
    std::optional<Position> end;
    std::optional<Timestamp> since;
    std::optional<Timestamp> until;

    /// How far to keep back from the head.
    bool finalized_only = false;
    uint64_t confirmations = 0;

    /// In seconds: how long a follower keeps rows, and replies.
    std::optional<int64_t> keep;
    std::optional<int64_t> keep_raw;

    /// The other layer's bounds, for a layer that has none of its own. They hold by time.
    struct {
        Source* source = nullptr;
        std::optional<Position> start;
        std::optional<Position> end;
    } borrowed;

    bool has_start() const { return start || since || borrowed.start; }
    bool has_end() const { return end || until || borrowed.end; }
    Range range() const { return {start.value_or(0), end.value_or(no_end)}; }
    /// Turns the times into positions, as far as the chain can tell them yet.
    void resolve_times(Source& source, const RetryBudget& budget);
    /// The position after the last that may be stored now.
    Position safe_end(const ChainView& view) const;
};

/// Surveys again until the nodes have a finalized block, unless their chain never will. Throws GaveUp.
ChainView await_finality(Source& source, ChainView view, const RetryBudget& budget);

}  // namespace chainkeep
