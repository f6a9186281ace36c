#include "store/postgres/partitions.hpp"

#include <algorithm>
#include <bit>

#include "codec/number.hpp"
#include "store/lease.hpp"

namespace chainkeep::postgres {

std::vector<Partition> partitions_of(Connection& connection, const Schema& schema, const Table& table) {
    const auto rows = connection.run(fmt::format(
        "SELECT c.oid, c.oid::regclass, bounds[1], bounds[2] FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid, "
        "regexp_match(pg_get_expr(relpartbound, 0), '([0-9]+)[^0-9]+([0-9]+)') AS bounds "
        "WHERE inhparent = {}::regclass AND bounds IS NOT NULL ORDER BY bounds[1]::bigint",
        connection.literal(schema.qualified(table.name))));
    std::vector<Partition> found;
    found.reserve(rows.size());
    for (const auto& row : rows)
        found.push_back({row.at(0), row.at(1), {parse_uint64(row.at(2)), parse_uint64(row.at(3))}});
    return found;
}

uint64_t partition_size(uint64_t span, uint64_t chunk_size) {
    // A prune has to delete from the partition that it cuts, so they pass about a million only to stay few.
    constexpr uint64_t large = 1 << 20;
    const uint64_t smallest = 20 * chunk_size;
    const uint64_t most = std::max(std::min(span / 4, large), span / 16);
    return smallest * std::bit_floor(std::max<uint64_t>(most / smallest, 1));
}

RangeSet Partitions::covered(Connection& connection, const Table& table) const {
    RangeSet ranges;
    for (const Partition& partition : partitions_of(connection, schema_, table)) ranges.add(partition.range);
    return ranges;
}

void Partitions::create(Connection& connection, const Table& table, Range range) const {
    constexpr size_t longest_name = 63;
    std::string name = fmt::format("{}_p{}", table.name, range.begin);
    if (name.size() > longest_name ||
        !connection.run(fmt::format("SELECT WHERE to_regclass('{}') IS NOT NULL", schema_.qualified(name))).empty())
        name = fmt::format("chainkeep_partition_{}", random_id());
    // CREATE TABLE ... PARTITION OF would wait for every reader, and hold up all behind it.
    connection.run(
        fmt::format("CREATE TABLE {0} (LIKE {1}); ALTER TABLE {1} ATTACH PARTITION {0} FOR VALUES FROM ({2}) TO ({3})",
                    schema_.qualified(name), schema_.qualified(table.name), range.begin, range.end));
}

void Partitions::add(Connection& connection, const Table& table, Range range, uint64_t chunk_size,
                     const std::function<uint64_t()>& pending) {
    const auto has_all = [&](const RangeSet& ranges) { return ranges.clip(range).size() == range.size(); };
    if (const std::scoped_lock guard(mutex_); has_all(known_[table.name])) return;
    RangeSet present = covered(connection, table);
    const uint64_t coming = has_all(present) ? 0 : std::max(pending(), range.size());
    // Each has a transaction of its own, which keeps the locks few.
    while (!has_all(present)) {
        connection.run(begin_transaction() + schema_.lock("ddl"));
        present = covered(connection, table);
        RangeSet lacking(range);
        lacking.remove(present);
        if (!lacking.empty()) {
            const Position first = lacking.front().begin;
            RangeSet room(cell_of(first, partition_size(present.size() + coming, chunk_size)));
            room.remove(present);
            const Range made{room.clip({0, first + 1}).back().begin, room.clip({first, no_end}).front().end};
            create(connection, table, made);
            present.add(made);
        }
        connection.run("COMMIT");
    }
    const std::scoped_lock guard(mutex_);
    known_[table.name] = std::move(present);
}

void Partitions::forget() {
    const std::scoped_lock guard(mutex_);
    known_.clear();
}

}  // namespace chainkeep::postgres
