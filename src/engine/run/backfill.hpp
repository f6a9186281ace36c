#pragma once

#include "engine/run/runner.hpp"

namespace chainkeep {

/// How a backfill goes about its work.
struct Crew {
    uint32_t workers = 1;
    Progress& progress;
    /// A worker calls it after each piece.
    std::function<void(const std::stop_token&)> between_pieces;
    /// The pieces must be done in order, by one worker.
    bool is_sequential = false;
};

/// Does all that is lacking in `due`, a piece at a time on each worker. It waits for pieces that other processes hold.
/// Throws GaveUp, after doing the rest, if any piece failed, and else NotYet if any has to wait.
void backfill(Runner& runner, RangeSet due, const Crew& crew, const RetryBudget& budget);

}  // namespace chainkeep
