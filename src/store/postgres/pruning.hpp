#pragma once

#include "store/postgres/partitions.hpp"
#include "store/postgres/state.hpp"

namespace chainkeep::postgres {

/// Takes the rows below new floors out of their tables, in a commit's transaction.
///
/// A partition that goes for the most part is detached, unread. From the others the rows are deleted, which waits for
/// no reader. All that are left with nothing are marked, and `drop_expired` drops them afterwards: one transaction
/// could not lock all that a chain's partitions consist of.
class Pruning {
  public:
    Pruning(Connection& connection, const Schema& schema, State& state, const Commit& commit);

    /// The slow part, before the state is locked. Throws GaveUp if long queries keep the tables for `patience_seconds`.
    void prepare(double patience_seconds, const std::stop_token& stop);
    /// Once it is locked.
    void finish(const Bookkeeping& books) const;

  private:
    struct Target {
        Clear step;
        const Table* table = nullptr;
        /// Those that end at or below the floor.
        std::vector<Partition> spent;

        bool detaches(const Partition& partition) const;
    };

    void delete_rows(const Target& target, Range range) const;
    void finish(const Target& target, const Coverage& left, const std::vector<Change>& meanwhile) const;

    Connection& connection_;
    const Schema& schema_;
    State& state_;
    std::vector<Clear> steps_;
    std::vector<Target> targets_;
    uint64_t last_change_ = 0;
};

/// Drops the partitions that prunes have marked. It gives way to a long query, and leaves those to a later call.
void drop_expired(Connection& connection, const Schema& schema, Layer layer);

}  // namespace chainkeep::postgres
