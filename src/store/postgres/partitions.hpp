#pragma once

#include "store/postgres/schema.hpp"

namespace chainkeep::postgres {

struct Partition {
    std::string oid;
    /// Quoted as SQL needs it.
    std::string name;
    Range range;
};

/// In order, whatever their names and sizes.
std::vector<Partition> partitions_of(Connection& connection, const Schema& schema, const Table& table);

/// How many positions a new partition gets, in a table that has or is about to get `span` of them. It is a share of
/// that, so a table that is pruned keeps a few small partitions, and one that grows for ever gets larger ones.
uint64_t partition_size(uint64_t span, uint64_t chunk_size);

/// What is about to be stored in a table.
struct Outlook {
    /// How many positions its loader has yet to store.
    uint64_t pending = 0;
    /// A partition that lies mostly in this range is cut down to it, and its indexes are put off.
    Range backfill;
};

/// Makes the partitions that commits need, and remembers which there are.
class Partitions {
  public:
    explicit Partitions(const Schema& schema) : schema_(schema) {}

    /// Makes sure that `table` can take rows in `range`, without blocking its readers.
    void add(Connection& connection, const Table& table, Range range, uint64_t chunk_size,
             const std::function<Outlook()>& look_ahead);
    /// For when a prune has dropped one.
    void forget();

  private:
    RangeSet covered(Connection& connection, const Table& table) const;
    /// Gives the range that it has made a partition for: `filled` if the indexes are put off, and else `range`.
    Range create(Connection& connection, const Table& table, Range range, std::optional<Range> filled) const;

    const Schema& schema_;
    std::mutex mutex_;
    std::map<std::string, RangeSet> known_;
};

}  // namespace chainkeep::postgres
