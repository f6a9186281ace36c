#pragma once

#include <set>

#include "store/clickhouse/schema.hpp"

namespace chainkeep::clickhouse {

/// Makes a column `Nullable` in a table that is from before it could be NULL. ClickHouse rewrites the whole column for
/// that, so it waits for the first NULL, which on most chains never comes.
class NullableColumns {
  public:
    NullableColumns(Client& client, const Schema& schema, Replicas& replicas)
        : client_(client), schema_(schema), replicas_(replicas) {}

    /// It comes before an insert with NULLs in `columns`, which the server would else store as zeros.
    void allow_nulls(const Table& table, const std::set<std::string>& columns);

  private:
    Client& client_;
    const Schema& schema_;
    Replicas& replicas_;
    std::mutex mutex_;
    /// The columns that are known to be `Nullable`, by table.
    std::map<std::string, std::set<std::string>> known_;
};

}  // namespace chainkeep::clickhouse
