#pragma once

#include <memory>
#include <set>

#include "store/clickhouse/schema.hpp"

namespace chainkeep::clickhouse {

/// One table's rows as a compressed Arrow stream in a temporary file, so that they go in one insert however many they
/// are, and can be sent again.
class Spool {
  public:
    Spool(const Table& table, const Schema& schema);
    ~Spool();

    void add(const Rows& rows);
    const std::set<std::string>& columns_with_nulls() const { return columns_with_nulls_; }
    /// No more can be added after.
    void insert(Client& client, uint64_t attempt);

  private:
    struct State;
    std::unique_ptr<State> state_;
    std::set<std::string> columns_with_nulls_;
};

}  // namespace chainkeep::clickhouse
