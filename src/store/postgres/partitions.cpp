#include "store/postgres/partitions.hpp"

#include <algorithm>
#include <bit>

#include "codec/number.hpp"
#include "store/lease.hpp"
#include "store/postgres/indexes.hpp"

namespace chainkeep::postgres {

std::vector<Partition> partitions_of(Connection& connection, const Schema& schema, const Table& table) {
    const auto rows = connection.run(fmt::format(
        "SELECT c.oid, c.oid::regclass, bounds[1], bounds[2] FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid, "
        "{} WHERE inhparent = {}::regclass AND bounds IS NOT NULL ORDER BY bounds[1]::bigint",
        partition_bounds, connection.literal(schema.qualified(table.name))));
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

Range Partitions::create(Connection& connection, const Table& table, Range range, std::optional<Range> filled) const {
    const std::vector<std::string> lookups = lookups_to_index(connection, schema_, table);
    // Cutting it keeps a follower's rows out of a partition that is locked while its indexes are built.
    if (filled && !lookups.empty()) range = *filled;
    std::string name = fmt::format("{}_p{}", table.name, range.begin);
    if (name.size() > longest_name ||
        !connection.run(fmt::format("SELECT WHERE to_regclass('{}') IS NOT NULL", schema_.qualified(name))).empty())
        name = fmt::format("chainkeep_partition_{}", random_id());
    const std::string partition = schema_.qualified(name);
    // CREATE TABLE ... PARTITION OF would wait for every reader, and hold up all behind it.
    std::string sql =
        fmt::format("CREATE TABLE {0} (LIKE {1}); ALTER TABLE {1} ATTACH PARTITION {0} FOR VALUES FROM ({2}) TO ({3});",
                    partition, schema_.qualified(table.name), range.begin, range.end);
    for (const std::string& lookup : lookups)
        sql += filled ? defer_index(partition, lookup) : create_index(table, lookup, partition);
    connection.run(sql);
    return range;
}

void Partitions::add(Connection& connection, const Table& table, Range range, uint64_t chunk_size,
                     const std::function<Outlook()>& look_ahead) {
    constexpr uint64_t least_deferred = 1000;
    const auto has_all = [&](const RangeSet& ranges) { return ranges.clip(range).size() == range.size(); };
    if (const std::scoped_lock guard(mutex_); has_all(known_[table.name])) return;
    RangeSet present = covered(connection, table);
    const Outlook outlook = has_all(present) ? Outlook() : look_ahead();
    const uint64_t coming = std::max(outlook.pending, range.size());
    // Each has a transaction of its own, which keeps the locks few.
    while (!has_all(present)) {
        connection.run(begin_transaction() + schema_.lock("ddl"));
        present = covered(connection, table);
        RangeSet lacking(range);
        lacking.remove(present);
        if (!lacking.empty()) {
            const Position first = lacking.front().begin;
            const uint64_t size = partition_size(present.size() + coming, chunk_size);
            RangeSet room(cell_of(first, size));
            room.remove(present);
            const Range free{room.clip({0, first + 1}).back().begin, room.clip({first, no_end}).front().end};
            const Range filled = free.clip(outlook.backfill);
            // Cutting for less would leave a partition for each run of a daily sync.
            const bool defers = filled.contains(first) && filled.size() >= std::max(size / 2, least_deferred);
            present.add(create(connection, table, free, defers ? std::optional(filled) : std::nullopt));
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
