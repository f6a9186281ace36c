#include "store/clickhouse/schema.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "codec/number.hpp"
#include "store/clickhouse/cutoff.hpp"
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

std::string lookup_index(std::string_view column) {
    return fmt::format("by_{0} `{0}` TYPE bloom_filter(0.01) GRANULARITY 1", column);
}

std::string swept_through(uint64_t sequence) {
    return fmt::format("swept_through UInt64 ALIAS {}", sequence);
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

std::string in_range(const Table& table, Range range) {
    return fmt::format("{0} >= {1} AND {0} < {2}", position_of(table), range.begin, range.end);
}

std::string clauses_of(const Table& table, const Search& search) {
    const auto constant = [&](const std::string& column, const std::string& value) {
        // A string takes the type of the column that it is compared with, where a wide number would become a float.
        const Type type = table.columns[table.index_of(column)].type;
        return is_text(type) || type == Type::int64 ? literal(value) : std::to_string(parse_uint64(value));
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
    if (column.type == Type::int256) return true;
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
            case Type::int256: return "Int256";
            case Type::float64: return "Float64";
            case Type::timestamp: return "DateTime64(0, 'UTC')";
            case Type::uint64_list: return "Array(UInt64)";
            case Type::hex_list: return "Array(String)";
            default: return is_integer(column) ? "UInt256" : "String";
        }
    }();
    return column.nullable ? fmt::format("Nullable({})", plain) : std::string(plain);
}

/// `if` and `countIf` take only a `UInt8`, and not every version can subtract a `DateTime64` from `now()`.
std::string Schema::shown_type(const Table& table, const Column& column) const {
    constexpr std::array<std::string_view, 4> times{"retrieved_at", "created_at", "updated_at", "processed_at"};
    if (layer_ != Layer::consensus) return column_type(column);
    if (column.name == "slashed") return "UInt8";
    return table.name != "specs" && std::ranges::contains(times, column.name) ? "DateTime('UTC')" : column_type(column);
}

std::string Schema::shown_columns(const Table& table) const {
    return joined_columns(table, [&](const Column& column) {
        const std::string type = shown_type(table, column);
        return type == column_type(column) ? fmt::format("`{}`", column.name)
                                           : fmt::format("CAST(`{0}` AS {1}) AS `{0}`", column.name, type);
    });
}

std::string Schema::data_table(const Table& table, std::string_view family) const {
    std::string parts = joined_columns(table, [&](const Column& column) {
        return fmt::format("`{}` {} COMMENT {} {}", column.name, column_type(column), literal(column.meaning),
                           codec_of(table, column));
    });
    parts += fmt::format(
        ", attempt UInt64 DEFAULT toUInt64OrZero(getSetting('log_comment')) CODEC(Delta, ZSTD(1)), {}, CONSTRAINT "
        "in_time "
        "CHECK toUnixTimestamp(now()) < intDiv(attempt, 1000000) + {}",
        swept_through(0), attempt_seconds);
    for (const std::string& lookup : table.lookups) parts += ", INDEX " + lookup_index(lookup);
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
        table, [&](const Column& column) { return fmt::format("`{}` {}", column.name, shown_type(table, column)); });
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {} ({}, version UInt64 MATERIALIZED toUnixTimestamp64Micro(now64(6)), sequence "
        "UInt64 MATERIALIZED 0, deleted UInt8 MATERIALIZED 0) ENGINE = {}ReplacingMergeTree(version, deleted) ORDER BY "
        "(`{}`) SETTINGS {} {}",
        view(table.name), columns, family, fmt::join(table.key, "`, `"), durable, comment(table.meaning));
}

/// A query reads the ledger's head once, and may read the rows later, so it is shown only the attempts that had begun
/// by then. The conditions are compared with `throwIf` as one, so that no order of evaluation can leave it out.
/// Positions are compared only in the few rows of an attempt that is partly superseded.
std::string Schema::data_view(const Table& table) const {
    // An alias hides any column of its name, and no column starts with an underscore.
    return fmt::format(
        "WITH assumeNotNull((SELECT argMax((arrayMap(mark -> mark[1], open_attempts), arrayMap(mark -> mark[1], "
        "superseded), superseded, last_attempt, sequence, arrayFilter(cutoff -> cutoff[8] = {4} AND cutoff[7] = {5}, "
        "superseded)), sequence) FROM {0} WHERE entry = 'head')) AS _head "
        "SELECT {1} FROM {2} WHERE (attempt <= _head.4 AND if(empty(_head.1), 1, NOT has(_head.1, attempt)) "
        "AND if(empty(_head.2), 1, NOT has(_head.2, attempt) "
        "OR NOT arrayExists(mark -> mark[1] = attempt AND {3} >= mark[2] AND {3} < mark[3], _head.3)) "
        "AND if(empty(_head.6), 1, {3} >= arrayMax(cutoff -> cutoff[3], _head.6) "
        "OR NOT arrayExists(cutoff -> attempt <= cutoff[4] AND {3} >= cutoff[2] AND {3} < cutoff[3], _head.6))) "
        "> throwIf(swept_through > _head.5, 'chainkeep has replaced rows that this query needs: run it again')",
        ledger(), shown_columns(table), data(table.name), position_of(table), std::to_underlying(Cutoff::Kind::rows),
        subject_of(table.name));
}

std::string Schema::state_rows(const Table& table, Form form) const {
    const StateTables& state = state_tables(layer_);
    std::string columns = form == Form::shown ? shown_columns(table) : readable_columns(table);
    const std::string source = fmt::format("FROM {} FINAL WHERE entry = '{}'", ledger(), table.name);
    const bool is_load = &table == &state.load_state;
    if (!is_load && &table != &state.transformer_progress) return fmt::format("SELECT {} {}", columns, source);
    if (constexpr std::string_view raw_kept = "`raw_kept`"; is_load) {
        columns.replace(columns.find(raw_kept), raw_kept.size(),
                        fmt::format("toBool(raw_kept AND NOT (status = 'completed' AND {})){}",
                                    is_cut_off(Cutoff::Kind::raw_kept, loader_of_load_row),
                                    form == Form::shown ? " AS raw_kept" : ""));
    }
    return fmt::format("{}SELECT {} {} AND NOT {}", with_cutoffs(ledger()), columns, source,
                       is_cut_off(Cutoff::Kind::chunks, is_load ? loader_of_load_row : loader_of_progress_row));
}

/// Only replicas need the setting, and a user with `readonly = 1` may be refused a view that has it.
std::string Schema::view_definition(Replicas& replicas, const Table& table) const {
    const std::string select =
        std::ranges::contains(state_tables(layer_).all(), &table) ? state_rows(table, Form::shown) : data_view(table);
    return fmt::format("{} AS ({}{}) {}", view(table.name), select,
                       replicas.exist() ? " SETTINGS select_sequential_consistency = 1" : "", comment(table.meaning));
}

void Schema::replace_view(Client& client, Replicas& replicas, const Table& table) const {
    client.run("CREATE OR REPLACE VIEW " + view_definition(replicas, table));
}

void Schema::teach_cutoffs(Client& client, Replicas& replicas, Tables tables) const {
    const auto older =
        client.run(fmt::format("SELECT name FROM system.tables WHERE database = '{}' AND NOT match(create_table_query, "
                               "'_cutoffs|cutoff *[[]')",
                               name_));
    tables.push_back(&state_tables(layer_).load_state);
    for (const Table* table : tables) {
        if (std::ranges::contains(older, std::vector{table->name})) replace_view(client, replicas, *table);
    }
}

void Schema::redefine(Client& client, Replicas& replicas, const Tables& tables) const {
    for (const Table* table : tables) {
        client.run(fmt::format("ALTER TABLE {} ADD COLUMN IF NOT EXISTS {}", data(table->name), swept_through(0)));
        replace_view(client, replicas, *table);
    }
    const Table& progress = state_tables(layer_).transformer_progress;
    for (const Table* table : state_tables(layer_).all()) {
        if (table != &progress) replace_view(client, replicas, *table);
    }
    for (const Column& column : progress.columns) {
        if (const std::string type = shown_type(progress, column); type != column_type(column))
            client.run(fmt::format("ALTER TABLE {} MODIFY COLUMN `{}` {}", view(progress.name), column.name, type));
    }
}

void Schema::lock_out_format_1(Client& client) const {
    client.run(fmt::format(
        "ALTER TABLE {} ADD CONSTRAINT IF NOT EXISTS upgrade_chainkeep CHECK entry != 'head' OR value != ''",
        ledger()));
}

void Schema::make_nullable(Client& client, const Table& table, const Column& column) const {
    const std::string alter = "ALTER TABLE " + data(table.name);
    const std::string change = fmt::format("MODIFY COLUMN `{}` {}", column.name, column_type(column));
    if (!std::ranges::contains(table.lookups, column.name)) {
        client.run(fmt::format("{} {}", alter, change));
        return;
    }
    // The type of a column cannot change under an index.
    client.run(fmt::format("{} DROP INDEX IF EXISTS by_{}", alter, column.name));
    client.run(fmt::format("{} {}", alter, change));
    client.run(fmt::format("{} ADD INDEX IF NOT EXISTS {}", alter, lookup_index(column.name)));
    client.run(fmt::format("{} MATERIALIZE INDEX by_{}", alter, column.name));
}

std::string Schema::set_swept_through(const Table& table, uint64_t sequence) const {
    return fmt::format("ALTER TABLE {} MODIFY COLUMN {}", data(table.name), swept_through(sequence));
}

std::map<std::string, std::string> Schema::comments(Client& client, const std::string& database) const {
    std::map<std::string, std::string> found;
    for (auto& row :
         client.run(fmt::format("SELECT name, comment FROM system.tables WHERE database = '{}'", database))) {
        found.emplace(std::move(row.at(0)), std::move(row.at(1)));
    }
    return found;
}

std::vector<Table> Schema::data_tables(Client& client) const {
    std::vector<Table> tables;
    for (const auto& row : client.run(
             fmt::format("SELECT name, partition_key != '', extract(sorting_key, '[a-z0-9_]+') FROM system.tables "
                         "WHERE database = '{}_data' AND startsWith(comment, {}) AND name NOT IN ('ledger', 'leases')",
                         name_, literal(ownership_mark))))
        tables.push_back({.name = row.at(0), .key = {row.at(2)}, .by_position = row.at(1) == "1"});
    return tables;
}

bool Schema::has_ledger(Client& client) const {
    return comments(client, name_ + "_data")["ledger"].starts_with(ownership_mark);
}

void Schema::check_rights(Client& client, std::string_view place) const {
    if (client.run("SELECT toUInt8(getSetting('readonly'))").at(0).at(0) != "0")
        throw Error("this user may only read {}", place);
    exists_as_ours(comments(client, name_), "raw_blocks", place);
}

void Schema::create_missing(Client& client, Replicas& replicas, const Tables& tables, std::string_view place) const {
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
    Tables unseen;
    for (const Tables& group : {tables, state_tables(layer_).all()})
        std::ranges::remove_copy_if(group, std::back_inserter(unseen),
                                    [&](const Table* table) { return exists_as_ours(views, table->name, place); });

    for (const std::string& statement : statements) client.run(statement);
    for (const Table* table : unseen) {
        client.run(table == &state_tables(layer_).transformer_progress
                       ? progress_table(family_in(name_))
                       : "CREATE VIEW IF NOT EXISTS " + view_definition(replicas, *table));
    }
}

}  // namespace chainkeep::clickhouse
