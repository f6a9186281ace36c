#include "store/clickhouse/schema.hpp"

#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "codec/number.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::clickhouse {
namespace {

/// A commit that was reported must outlive a power loss, and never the ledger's entry without its rows.
constexpr std::string_view durable = "fsync_after_insert = 1, fsync_part_directory = 1";

std::string comment(std::string_view meaning) {
    return "COMMENT " + literal(std::string(ownership_mark).append(meaning));
}

std::string joined_columns(const Table& table, auto&& to_sql) {
    std::vector<std::string> parts;
    parts.reserve(table.columns.size());
    for (const Column& column : table.columns) parts.push_back(to_sql(column));
    return fmt::to_string(fmt::join(parts, ", "));
}

/// Positions and times rise row by row, so their differences are what is worth compressing.
std::string_view codec_of(const Table& table, const Column& column) {
    const bool rises = table.by_position && (column.name == table.key.front() || column.type == Type::timestamp);
    return rises ? "CODEC(Delta, ZSTD(1))" : "CODEC(ZSTD(1))";
}

}  // namespace

std::string column_list(const Table& table) {
    return joined_columns(table, [](const Column& column) { return fmt::format("`{}`", column.name); });
}

std::string readable_columns(const Table& table) {
    return joined_columns(table, [](const Column& column) {
        const bool converted = column.type == Type::timestamp || column.type == Type::boolean;
        return converted ? fmt::format("toInt64(`{}`)", column.name) : fmt::format("`{}`", column.name);
    });
}

std::string position_of(const Table& table) {
    return table.by_position ? fmt::format("`{}`", table.key.front()) : "toUInt64(0)";
}

std::string clauses_of(const Table& table, const Search& search) {
    const auto constant = [&](const std::string& column, const std::string& value) {
        return is_text(table.columns[table.index_of(column)].type) ? literal(value)
                                                                   : std::to_string(parse_uint64(value));
    };
    std::string sql = table.has_ranges() ? fmt::format("WHERE `{0}` >= {1} AND `{0}` < {2}", table.key.front(),
                                                       search.range.begin, search.range.end)
                                         : "WHERE 1";
    for (const Match& match : search.matches) {
        std::vector<std::string> ways;
        for (const auto& [column, value] : std::views::cartesian_product(match.columns, match.values))
            ways.push_back(fmt::format("`{}` = {}", column, constant(column, value)));
        sql += fmt::format(" AND ({})", fmt::join(ways, " OR "));
    }
    if (!search.after.empty()) {
        sql += fmt::format(" AND (`{}`) {} ({})", fmt::join(table.key, "`, `"), search.descending ? '<' : '>',
                           fmt::join(std::views::zip_transform(constant, table.key, search.after), ", "));
    }
    const std::string direction = search.descending ? "` DESC" : "`";
    sql += fmt::format(" ORDER BY `{}{}", fmt::join(table.key, direction + ", `"), direction);
    if (search.limit != no_end) sql += fmt::format(" LIMIT {}", search.limit);
    return search.seconds > 0
               ? fmt::format("{} SETTINGS max_execution_time = {:.3f}", sql, std::max(search.seconds, 0.001))
               : sql;
}

bool Schema::is_integer(const Column& column) const {
    return column.type == Type::uint256 &&
           (layer_ == Layer::execution || (column.name != "value" && column.name != "base_fee_per_gas"));
}

std::string Schema::column_type(const Column& column) const {
    const auto plain = [&] -> std::string_view {
        switch (column.type) {
            case Type::boolean: return "Bool";
            case Type::uint32: return "UInt32";
            case Type::uint64:
            case Type::unbounded: return "UInt64";
            case Type::int64: return "Int64";
            case Type::float64: return "Float64";
            case Type::timestamp: return "DateTime64(0, 'UTC')";
            case Type::uint64_list: return "Array(UInt64)";
            case Type::hex_list: return "Array(String)";
            default: return is_integer(column) ? "UInt256" : "String";
        }
    }();
    return column.nullable ? fmt::format("Nullable({})", plain) : std::string(plain);
}

std::string Schema::data_table(const Table& table, std::string_view family) const {
    std::string parts = joined_columns(table, [&](const Column& column) {
        return fmt::format("`{}` {} COMMENT {} {}", column.name, column_type(column), literal(column.meaning),
                           codec_of(table, column));
    });
    parts += fmt::format(
        ", attempt UInt64 DEFAULT toUInt64OrZero(getSetting('log_comment')) CODEC(Delta, ZSTD(1)), CONSTRAINT in_time "
        "CHECK toUnixTimestamp(now()) < intDiv(attempt, 1000000) + {}",
        attempt_seconds);
    for (const std::string& lookup : table.lookups)
        parts += fmt::format(", INDEX by_{0} `{0}` TYPE bloom_filter(0.01) GRANULARITY 1", lookup);
    std::string partitioning;
    if (table.by_position) {
        const std::string& time = table.columns[1].name;
        parts += fmt::format(", INDEX by_time `{}` TYPE minmax GRANULARITY 1", time);
        partitioning = fmt::format("PARTITION BY toYYYYMM(`{}`)", time);
    }
    return fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = {}MergeTree {} ORDER BY (`{}`) SETTINGS {} {}",
                       data(table.name), parts, family, partitioning, fmt::join(table.key, "`, `"), durable,
                       comment(table.meaning));
}

/// Its columns are those of all state tables together, so that one insert can change them all.
std::string Schema::ledger_table(std::string_view family) const {
    std::string columns;
    std::set<std::string> seen;
    for (const Table* table : state_tables(layer_).all()) {
        for (const Column& column : table->columns) {
            if (seen.insert(column.name).second) columns += fmt::format("`{}` {}, ", column.name, column_type(column));
        }
    }
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (entry LowCardinality(String), text_key String, number_key UInt64, sequence "
        "UInt64, deleted UInt8, "
        "written_at UInt64, deadline UInt64, last_attempt UInt64, last_change UInt64, last_reorg UInt64, open_attempts "
        "Array(Array(UInt64)), "
        "superseded Array(Array(UInt64)), {}CONSTRAINT in_time CHECK toUnixTimestamp(now()) < deadline) "
        "ENGINE = {}ReplacingMergeTree(sequence, deleted) ORDER BY (entry, text_key, number_key) "
        "SETTINGS index_granularity = 1024, non_replicated_deduplication_window = 10000, {} {}",
        ledger(), columns, family, durable, comment("The state tables, and which rows are hidden."));
}

/// A user's row has the time of its insert for a version, and no sequence.
std::string Schema::progress_table(std::string_view family) const {
    const Table& table = state_tables(layer_).transformer_progress;
    const std::string columns = joined_columns(
        table, [&](const Column& column) { return fmt::format("`{}` {}", column.name, column_type(column)); });
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {} ({}, version UInt64 MATERIALIZED toUnixTimestamp64Micro(now64(6)), sequence "
        "UInt64 MATERIALIZED 0, deleted UInt8 MATERIALIZED 0) ENGINE = {}ReplacingMergeTree(version, deleted) ORDER BY "
        "(`{}`) SETTINGS {} {}",
        view(table.name), columns, family, fmt::join(table.key, "`, `"), durable, comment(table.meaning));
}

/// With nothing hidden the conditions fold away, and the view costs only the look at the ledger. Positions are
/// compared only in the few rows of an attempt that is partly superseded.
std::string Schema::data_view(const Table& table) const {
    return fmt::format(
        "WITH (SELECT argMax((arrayMap(mark -> mark[1], open_attempts), arrayMap(mark -> mark[1], superseded), "
        "superseded), sequence) FROM {0} WHERE entry = 'head') AS hidden "
        "SELECT {1} FROM {2} WHERE if(empty(hidden.1), 1, attempt NOT IN hidden.1) "
        "AND if(empty(hidden.2), 1, attempt NOT IN hidden.2 "
        "OR NOT arrayExists(mark -> mark[1] = attempt AND {3} >= mark[2] AND {3} < mark[3], hidden.3))",
        ledger(), column_list(table), data(table.name), position_of(table));
}

std::map<std::string, std::string> Schema::comments(Client& client, const std::string& database) const {
    std::map<std::string, std::string> found;
    for (auto& row :
         client.run(fmt::format("SELECT name, comment FROM system.tables WHERE database = '{}'", database))) {
        found.emplace(std::move(row.at(0)), std::move(row.at(1)));
    }
    return found;
}

bool Schema::has_ledger(Client& client) const {
    return comments(client, name_ + "_data")["ledger"].starts_with(ownership_mark);
}

void Schema::check_rights(Client& client, std::string_view place) const {
    if (client.run("SELECT toUInt8(getSetting('readonly'))").at(0).at(0) != "0")
        throw Error("this user may only read {}", place);
    exists_as_ours(comments(client, name_), "raw_blocks", place);
}

void Schema::create_missing(Client& client, const Tables& tables, std::string_view place) const {
    std::map<std::string, std::string> engines;
    for (auto& row :
         client.run(fmt::format("SELECT name, engine FROM system.databases WHERE name IN ('{0}', '{0}_data')", name_)))
        engines[row.at(0)] = row.at(1);
    const auto family_in = [&](const std::string& database) -> std::string_view {
        return engines.contains(database) && engines[database] == "Replicated" ? "Replicated" : "";
    };
    const std::string_view family = family_in(name_ + "_data");
    const auto views = comments(client, name_);
    const auto stored = comments(client, name_ + "_data");

    // Nothing runs until every name is known to be free or ours.
    std::vector<std::string> statements;
    for (const std::string& database : {name_, name_ + "_data"}) {
        if (!engines.contains(database))
            statements.push_back(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", database));
    }
    for (const Table* table : tables) {
        if (!exists_as_ours(stored, table->name, place)) statements.push_back(data_table(*table, family));
    }
    if (!exists_as_ours(stored, "leases", place)) {
        statements.push_back(
            fmt::format("CREATE TABLE IF NOT EXISTS {} (at DateTime64(6, 'UTC') DEFAULT now64(6), id UInt64, loader "
                        "String, begin UInt64, end UInt64, released Bool) "
                        "ENGINE = {}MergeTree ORDER BY at TTL toDateTime(at) + INTERVAL 1 HOUR {}",
                        leases(), family, comment("Who works on what.")));
    }
    if (!exists_as_ours(stored, "ledger", place)) statements.push_back(ledger_table(family));
    const auto add_view = [&](const Table& table, const std::string& select) {
        if (exists_as_ours(views, table.name, place)) return;
        statements.push_back(
            fmt::format("CREATE VIEW IF NOT EXISTS {} AS ({}) {}", view(table.name), select, comment(table.meaning)));
    };
    for (const Table* table : tables) add_view(*table, data_view(*table));
    for (const Table* table : state_tables(layer_).all()) {
        if (table == &state_tables(layer_).transformer_progress) {
            if (!exists_as_ours(views, table->name, place)) statements.push_back(progress_table(family_in(name_)));
            continue;
        }
        add_view(*table,
                 fmt::format("SELECT {} FROM {} FINAL WHERE entry = '{}'", column_list(*table), ledger(), table->name));
    }
    for (const std::string& statement : statements) client.run(statement);
}

}  // namespace chainkeep::clickhouse
