#pragma once

#include "engine/follow/reorg.hpp"
#include "engine/plan/job.hpp"

namespace chainkeep {

/// At the head, a failure more often means that the chain has moved, so it is soon time to look again.
inline constexpr double head_retry_seconds = 0.3;

/// Where the stored chain stands, as the follower's other threads are told.
struct HeadState {
    /// All below this is history, and all from it on is the head's to store.
    Position frontier = 0;
    /// The first frontier of this run.
    Position first_frontier = 0;
    Position settled_end = 0;
    Position stored_end = 0;
    /// The range that the user asked for, as far as its end can be told yet.
    Range asked;
    /// It counts the changes to the stored blocks.
    uint64_t revision = 0;
    bool has_looked = false;
    bool has_ended = false;
};

/// Keeps the stored chain at the nodes' head.
class Head {
  public:
    /// Settles where the run starts, and records that.
    Head(Indexer& indexer, const Bounds& bounds, const RetryBudget& budget);

    /// Returns at the end of the bounds.
    void keep_up(double poll_seconds, const std::stop_token& stop);

    /// Any thread may ask these.
    HeadState state() const;
    /// Blocks are stored from here, which is before the asked range where a loader needs a margin.
    Position start() const { return start_; }

  private:
    ChainView first_view(const RetryBudget& budget) const;
    Position end() const;
    Position first_lacking(Range range) const;
    bool step(const RetryBudget& budget);
    void announce(const ChainView& view, const std::optional<Span>& top, Position from, Position settled);

    Indexer& indexer_;
    Bounds bounds_;
    double retry_seconds_;
    Reconciler reconciler_;
    Position start_ = 0;
    Position first_asked_ = 0;

    /// What it was doing, and the last failure of that which the store was told.
    std::optional<Job> job_;
    std::string recorded_cause_;
    bool is_near_head_ = false;
    Edges announced_top_;

    mutable std::mutex mutex_;
    HeadState state_;
};

}  // namespace chainkeep
