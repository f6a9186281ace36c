#include "store/postgres/indexes.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "base/stop.hpp"
#include "codec/number.hpp"
#include "store/lease.hpp"

namespace chainkeep::postgres {
namespace {

const std::string deferred_mark = fmt::format("{}It is indexed once the partition is filled.", ownership_mark);

/// The server then ends a statement whose client has gone. One before 14, or on Windows, cannot.
constexpr std::string_view watch_the_client =
    "DO $$ BEGIN SET LOCAL client_connection_check_interval = '1s'; "
    "EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$";

/// Empty where the server's own choice fits. One that it has cut short may clash with that of a new partition, whose
/// commit would then wait for this build.
std::string name_for(const DeferredIndex& index) {
    const std::string usual = fmt::format("{}_{}_{}_idx", index.partition, index.lookup, index.table->key.front());
    return usual.size() <= longest_name ? "" : fmt::format("chainkeep_index_{}", random_id());
}

void build_index(Connection& connection, const Schema& schema, const DeferredIndex& index,
                 const std::stop_token& stop) {
    // The locks keep out a prune, which might take the partition away, and the partition's other builders.
    connection.await(
        fmt::format("{}SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; {}; {}; {}", begin_transaction(),
                    watch_the_client, schema.share_lock("pruning"), schema.lock("indexing " + index.partition)),
        stop);
    if (std::ranges::contains(deferred_indexes(connection, schema, {index.table}), index)) {
        const std::string partition = schema.qualified(index.partition);
        log::info("building the index on {} of {}.{}", index.lookup, schema.name(), index.partition);
        connection.await(
            fmt::format(R"({} COMMENT ON COLUMN {}."{}" IS NULL)",
                        create_index(*index.table, index.lookup, partition, name_for(index)), partition, index.lookup),
            stop);
    }
    connection.run("COMMIT");
}

}  // namespace

std::vector<std::string> lookups_to_index(Connection& connection, const Schema& schema, const Table& table) {
    const auto inherited = connection.run(fmt::format(
        "SELECT one.attname, two.attname FROM pg_index JOIN pg_attribute one ON (one.attrelid, one.attnum) = "
        "(indrelid, indkey[0]) JOIN pg_attribute two ON (two.attrelid, two.attnum) = (indrelid, indkey[1]) "
        "WHERE indrelid = {}::regclass",
        connection.literal(schema.qualified(table.name))));
    std::vector<std::string> lookups = table.lookups;
    std::erase_if(lookups, [&](const std::string& lookup) {
        return std::ranges::contains(inherited, std::vector{lookup, table.key.front()});
    });
    return lookups;
}

std::string defer_index(std::string_view partition, std::string_view lookup) {
    return fmt::format(R"(COMMENT ON COLUMN {}."{}" IS '{}';)", partition, lookup, deferred_mark);
}

std::vector<DeferredIndex> deferred_indexes(Connection& connection, const Schema& schema, const Tables& tables) {
    const auto rows = connection.run(
        fmt::format("SELECT parent.relname, c.relname, attname, bounds[1], bounds[2] FROM pg_description "
                    "JOIN pg_class c ON c.oid = objoid AND classoid = 'pg_class'::regclass "
                    "JOIN pg_attribute ON attrelid = c.oid AND attnum = objsubid "
                    "JOIN pg_inherits ON inhrelid = c.oid JOIN pg_class parent ON parent.oid = inhparent, {} "
                    R"(WHERE description = '{}' AND c.relnamespace = to_regnamespace('"{}"') )"
                    "ORDER BY bounds[1]::bigint, c.oid, attnum",
                    partition_bounds, deferred_mark, schema.name()));
    std::vector<DeferredIndex> found;
    for (const auto& row : rows) {
        if (const auto table = std::ranges::find(tables, row.at(0), &Table::name); table != tables.end())
            found.push_back({*table, row.at(1), row.at(2), {parse_uint64(row.at(3)), parse_uint64(row.at(4))}});
    }
    return found;
}

void build_deferred(Pool& pool, const Schema& schema, const std::vector<DeferredIndex>& indexes,
                    const std::stop_token& stop) {
    constexpr size_t most_at_once = 3;
    const auto by_partition =
        indexes |
        std::views::chunk_by([](const auto& one, const auto& next) { return one.partition == next.partition; }) |
        std::ranges::to<std::vector>();
    std::atomic<size_t> taken = 0;
    const Task builder = [&](const std::stop_token& group) {
        for (size_t next = taken++; next < by_partition.size(); next = taken++) {
            for (const DeferredIndex& index : by_partition[next])
                pool.with([&](Connection& connection) { build_index(connection, schema, index, group); });
        }
    };
    if (!indexes.empty()) run_together(std::vector(std::min(most_at_once, by_partition.size()), builder), stop);
}

}  // namespace chainkeep::postgres
