#pragma once

#include "engine/indexer.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// The first position that is no more than `seconds` older than the nodes' head. 0 if they have none older.
Position first_within(Source& source, int64_t seconds, const RetryBudget& budget);

/// Drops what has outlived a follower's `--keep` and `--keep-raw`.
class Retention {
  public:
    Retention(Indexer& indexer, const Bounds& bounds);

    /// Does nothing until the chain has grown by a hundredth of what is kept, or an hour has passed.
    void enforce(Position settled_end, const RetryBudget& budget);

  private:
    struct Rule {
        int64_t seconds = 0;
        Clear::Why what{};
        Position next_settled_end = 0;
        double next_time = 0;
    };

    void apply(Rule& rule, Position settled_end, const RetryBudget& budget);

    Indexer& indexer_;
    std::vector<Rule> rules_;
};

}  // namespace chainkeep
