#include "store/postgres/schema.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "codec/number.hpp"
#include "store/lease.hpp"
#include "store/postgres/copy_format.hpp"

namespace chainkeep::postgres {
namespace {

std::string_view sql_type(Type type) {
    switch (type) {
        case Type::boolean: return "boolean";
        case Type::int64:
        case Type::uint32:
        case Type::uint64: return "bigint";
        case Type::unbounded: return "numeric(20)";
        case Type::int256:
        case Type::uint256: return "numeric(78)";
        case Type::float64: return "double precision";
        case Type::timestamp: return "timestamptz";
        case Type::text:
        case Type::document: return "text";
        // Hex sorts as its bytes do, and an index on it is several times as fast without a language's rules.
        case Type::hex:
        case Type::bytes: return R"(text COLLATE "C")";
        case Type::uint64_list: return "bigint[]";
        case Type::hex_list: return "text[]";
    }
    std::unreachable();
}

/// As a TextRow wants it.
std::string readable(const Column& column) {
    if (column.type == Type::timestamp)
        return fmt::format(R"(extract(epoch FROM "{}")::bigint AS seconds)", column.name);
    return fmt::format(R"("{}"{})", column.name, column.type == Type::boolean ? "::int" : "");
}

}  // namespace

std::string create_index(const Table& table, const std::string& lookup, std::string_view relation,
                         std::string_view name) {
    const bool nullable = table.columns[table.index_of(lookup)].nullable;
    return fmt::format("CREATE INDEX {} ON {} ({}){};", name, relation, quoted({lookup, table.key.front()}),
                       nullable ? fmt::format(R"( WHERE "{}" IS NOT NULL)", lookup) : "");
}

std::string begin_transaction() {
    return fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{}s'; ",
                       lease_seconds);
}

std::string quoted(const std::vector<std::string>& names) {
    return fmt::format(R"("{}")", fmt::join(names, R"(", ")"));
}

std::string in_range(std::string_view column, Range range) {
    return fmt::format(R"("{0}" >= {1} AND "{0}" < {2})", column, std::min(range.begin, no_end),
                       std::min(range.end, no_end));
}

std::string clauses_of(Connection& connection, const Table& table, const Search& search) {
    const auto literals = [&](const std::vector<std::string>& values) {
        return fmt::to_string(
            fmt::join(values | std::views::transform(std::bind_front(&Connection::literal, &connection)), ", "));
    };
    std::string sql = "WHERE " + (table.has_ranges() ? in_range(table.key.front(), search.range) : "true");
    for (const Match& match : search.matches) {
        std::vector<std::string> ways;
        ways.reserve(match.columns.size());
        for (const std::string& column : match.columns)
            ways.push_back(fmt::format(R"("{}" IN ({}))", column, literals(match.values)));
        sql += fmt::format(" AND ({})", fmt::join(ways, " OR "));
    }
    // By bytes, as in the other stores.
    std::vector<std::string> key;
    key.reserve(table.key.size());
    for (const std::string& column : table.key)
        key.push_back(fmt::format(R"("{}"{})", column,
                                  table.columns[table.index_of(column)].type == Type::text ? R"( COLLATE "C")" : ""));
    if (!search.after.empty())
        sql += fmt::format(" AND ({}) {} ({})", fmt::join(key, ", "), search.descending ? '<' : '>',
                           literals(search.after));
    const std::string direction = search.descending ? " DESC" : "";
    sql += fmt::format(" ORDER BY {}{}", fmt::join(key, direction + ", "), direction);
    return search.limit == no_end ? sql : fmt::format("{} LIMIT {}", sql, search.limit);
}

std::string Schema::lock(std::string_view purpose) const {
    return fmt::format("SELECT pg_advisory_xact_lock(hashtextextended('chainkeep {} {}', 0))", name_, purpose);
}

std::string Schema::share_lock(std::string_view purpose) const {
    return fmt::format("SELECT pg_advisory_xact_lock_shared(hashtextextended('chainkeep {} {}', 0))", name_, purpose);
}

std::map<std::string, std::string> Schema::comments(Connection& connection) const {
    std::map<std::string, std::string> found;
    for (auto& row : connection.run(
             fmt::format("SELECT relname, obj_description(c.oid, 'pg_class') FROM pg_class c JOIN pg_namespace n ON "
                         "n.oid = relnamespace "
                         "WHERE nspname = '{}' AND relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition",
                         name_))) {
        found.emplace(std::move(row[0]), std::move(row[1]));
    }
    return found;
}

std::vector<uint64_t> Schema::sizes_in_bytes(Connection& connection, const Tables& tables) const {
    std::vector<std::string> names;
    names.reserve(tables.size());
    for (const Table* table : tables) names.push_back(connection.literal(qualified(table->name)));
    // pg_partition_tree would keep a lock on every partition.
    const auto rows = connection.run(
        fmt::format("SELECT coalesce((SELECT sum(pg_total_relation_size(inhrelid)) FROM pg_inherits WHERE inhparent = "
                    "to_regclass(name)), pg_total_relation_size(to_regclass(name)), 0) "
                    "FROM unnest(ARRAY[{}]::text[]) WITH ORDINALITY AS wanted (name, place) ORDER BY place",
                    fmt::join(names, ", ")));
    std::vector<uint64_t> sizes;
    sizes.reserve(rows.size());
    for (const auto& row : rows) sizes.push_back(parse_uint64(row.at(0)));
    return sizes;
}

std::string Schema::create_table(Connection& connection, const Table& table) const {
    const std::string name = qualified(table.name);
    std::string columns;
    std::string rest = fmt::format("COMMENT ON TABLE {} IS {};", name,
                                   connection.literal(std::string(ownership_mark) + table.meaning));
    for (const Column& column : table.columns) {
        columns +=
            fmt::format(R"("{}" {}{}, )", column.name, sql_type(column.type), column.nullable ? "" : " NOT NULL");
        rest +=
            fmt::format(R"(COMMENT ON COLUMN {}."{}" IS {};)", name, column.name, connection.literal(column.meaning));
    }
    if (!table.by_position) {
        for (const std::string& lookup : table.lookups) rest += create_index(table, lookup, name);
    }
    const std::string partitioning =
        table.by_position ? fmt::format(R"( PARTITION BY RANGE ("{}"))", table.key.front()) : "";
    return fmt::format("CREATE TABLE {} ({}PRIMARY KEY ({})){}; {}", name, columns, quoted(table.key), partitioning,
                       rest);
}

void Schema::create_missing(Connection& connection, const Tables& tables, std::string_view place) const {
    const auto existing = comments(connection);
    std::string ddl;
    // IF NOT EXISTS would need the right to create schemas even where this one is there.
    if (connection.run(fmt::format("SELECT FROM pg_namespace WHERE nspname = '{}'", name_)).empty())
        ddl = fmt::format(R"(CREATE SCHEMA "{}";)", name_);
    for (const Table* table : tables) {
        if (!exists_as_ours(existing, table->name, place)) ddl += create_table(connection, *table);
    }
    if (!exists_as_ours(existing, std::string(leases_name), place)) {
        ddl += fmt::format(
            "CREATE TABLE {0} (id bigint PRIMARY KEY, worker text NOT NULL, loader text NOT NULL, positions int8range "
            "NOT NULL, "
            "expires_at timestamptz NOT NULL); COMMENT ON TABLE {0} IS '{1}Who works on what.';",
            leases(), ownership_mark);
    }
    if (!ddl.empty()) connection.run(ddl);
}

void Schema::allow_nulls(Connection& connection, const Tables& tables) const {
    const auto required = connection.run(
        fmt::format("SELECT relname, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n "
                    "ON n.oid = relnamespace WHERE nspname = '{}' AND attnotnull AND NOT relispartition",
                    name_));
    for (const Table* table : tables) {
        std::vector<std::string> changes;
        for (const Column& column : table->columns) {
            if (column.nullable && std::ranges::contains(required, std::vector{table->name, column.name}))
                changes.push_back(fmt::format(R"(ALTER "{}" DROP NOT NULL)", column.name));
        }
        // While it waits for a long query, every later reader waits for it. So it gives way, and is tried again.
        if (!changes.empty()) {
            connection.run(fmt::format("SET LOCAL lock_timeout = '2s'; ALTER TABLE {} {}", qualified(table->name),
                                       fmt::join(changes, ", ")));
        }
    }
}

/// Every commit that changes rows adds to `changes`.
void Schema::lock_out_format_1(Connection& connection) const {
    const std::string changes = qualified("changes");
    if (!connection
             .run(fmt::format("SELECT FROM pg_trigger WHERE tgrelid = '{}'::regclass AND tgname = 'chainkeep_format'",
                              changes))
             .empty())
        return;
    connection.run(
        fmt::format("CREATE OR REPLACE FUNCTION {0}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF "
                    "coalesce(current_setting('chainkeep.format', true), '') = '' THEN RAISE 'the store has been "
                    "upgraded to a newer "
                    "format; upgrade chainkeep'; END IF; RETURN NULL; END $$; "
                    "CREATE TRIGGER chainkeep_format BEFORE INSERT ON {1} EXECUTE FUNCTION {0}()",
                    qualified("chainkeep_check_format"), changes));
}

void Schema::check_rights(Connection& connection, std::string_view place) const {
    const auto row =
        connection
            .run(
                fmt::format("SELECT current_setting('transaction_read_only'), coalesce((SELECT "
                            "has_schema_privilege(oid, 'CREATE') FROM "
                            "pg_namespace WHERE nspname = '{}'), has_database_privilege(current_database(), 'CREATE'))",
                            name_))
            .at(0);
    if (row.at(0) == "on") throw Error("{} is read-only", place);
    if (row.at(1) != "t") throw Error("this role may not create tables in {}", place);
}

void Schema::select(Connection& connection, const Table& table, std::string_view clauses, const RowVisitor& visit,
                    double seconds) const {
    std::vector<std::string> columns;
    columns.reserve(table.columns.size());
    for (const Column& column : table.columns) columns.push_back(readable(column));
    const std::string limit =
        seconds > 0 ? fmt::format("SET LOCAL statement_timeout = {:.0f}; ", std::ceil(seconds * 1000)) : "";
    connection.select(
        fmt::format("{}SELECT {} FROM {} {}", limit, fmt::join(columns, ", "), qualified(table.name), clauses), table,
        visit);
}

std::string Schema::copy_target(const Table& table) const {
    std::vector<std::string> names;
    names.reserve(table.columns.size());
    for (const Column& column : table.columns) names.push_back(column.name);
    return fmt::format("{} ({})", qualified(table.name), quoted(names));
}

void Schema::insert(Connection& connection, const Rows& rows) const {
    if (rows.count > 0) connection.copy(copy_target(*rows.table), [&](const auto& put) { put(to_copy_tuples(rows)); });
}

}  // namespace chainkeep::postgres
