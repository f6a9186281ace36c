#pragma once

#include <set>

#include "execution/abi/event.hpp"
#include "table/table.hpp"

namespace chainkeep::execution::abi {

/// A parameter's name, or else its position.
std::string label_of(const Parameter& parameter, size_t position);

/// Whether PostgreSQL, DuckDB or ClickHouse would not take this lowercase word, unquoted, for a column.
bool is_reserved_in_sql(std::string_view word);

/// Gives an event's parameters their columns. Stored tables depend on the names, so the rules must not change.
class ColumnList {
  public:
    explicit ColumnList(const std::vector<std::string>& taken) : taken_(taken.begin(), taken.end()) {}

    void add(const Parameter& parameter, size_t position);
    /// For an indexed parameter of which a log has only the hash.
    void add_hash(const Parameter& parameter, size_t position);

    const std::vector<Column>& columns() const { return columns_; }

  private:
    void add_value(const Parameter& parameter, const std::string& name, const std::string& path);
    /// A free name, as near to `wanted` as may be, which is also free with `twin_suffix`. Both are then taken.
    std::string claim(const std::string& wanted, const std::string& twin_suffix);

    std::set<std::string> taken_;
    std::vector<Column> columns_;
};

}  // namespace chainkeep::execution::abi
