#include "store/clickhouse/nullable_columns.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace chainkeep::clickhouse {

void NullableColumns::allow_nulls(const Table& table, const std::set<std::string>& columns) {
    const std::scoped_lock lock(mutex_);
    std::set<std::string>& known = known_[table.name];
    if (std::ranges::includes(known, columns)) return;
    // The view changes last, so its types tell that all is done.
    for (auto& row : client_.run(fmt::format(
             "SELECT name FROM system.columns WHERE database = '{}' AND table = '{}' AND startsWith(type, 'Nullable')",
             schema_.name(), table.name)))
        known.insert(std::move(row.at(0)));
    if (std::ranges::includes(known, columns)) return;

    for (const std::string& name : columns) {
        if (known.contains(name)) continue;
        log::info("{}.{}.{} gets its first NULL, for which ClickHouse rewrites the column", schema_.name(), table.name,
                  name);
        schema_.make_nullable(client_, table, table.columns[table.index_of(name)]);
    }
    schema_.replace_view(client_, replicas_, table);
    known.insert(columns.begin(), columns.end());
}

}  // namespace chainkeep::clickhouse
