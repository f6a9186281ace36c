#pragma once

#include "store/postgres/schema.hpp"

/// Each partition has the indexes of its table's lookups, and the table itself has none: the server would else build
/// them as a partition is attached, and a backfill could not put them off. One that is put off is a comment on the
/// partition's column, which the transaction that builds it removes.
namespace chainkeep::postgres {

/// The lookups that a new partition needs an index of its own for. Those of format 1, and a user's, are on the table.
std::vector<std::string> lookups_to_index(Connection& connection, const Schema& schema, const Table& table);

/// A statement that leaves an index to `build_deferred`.
std::string defer_index(std::string_view partition, std::string_view lookup);

struct DeferredIndex {
    const Table* table = nullptr;
    /// Not quoted.
    std::string partition;
    std::string lookup;
    Range range;

    bool operator==(const DeferredIndex&) const = default;
};

/// Those of `tables`, oldest partition first.
std::vector<DeferredIndex> deferred_indexes(Connection& connection, const Schema& schema, const Tables& tables);

/// Builds those that no other process builds first. A build holds up prunes and its partition's writers, and no reader.
void build_deferred(Pool& pool, const Schema& schema, const std::vector<DeferredIndex>& indexes,
                    const std::stop_token& stop);

}  // namespace chainkeep::postgres
