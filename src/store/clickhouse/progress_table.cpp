#include "store/clickhouse/progress_table.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/stop.hpp"
#include "codec/number.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::clickhouse {
namespace {

constexpr std::string_view table_name = "transformer_progress";

bool derives(const std::vector<Span>& spans) {
    return std::ranges::contains(spans, Stage::transform, &Span::stage);
}

}  // namespace

void ProgressTable::copy(std::string_view more_rows) const {
    const std::string sql = fmt::format(
        "INSERT INTO {0} ({1}, version, sequence, deleted) SETTINGS insert_allow_materialized_columns = 1, "
        "insert_deduplicate = 0, async_insert = 0 SELECT {1}, written_at, sequence, deleted FROM {2} WHERE entry = "
        "'{3}' AND "
        "sequence > (SELECT max(sequence) FROM {0}) {4}",
        schema_.view(table_name), column_list(state_tables(schema_.layer()).transformer_progress), schema_.ledger(),
        table_name, more_rows);
    client_.retries().run([&] { client_.run(sql); });
}

void ProgressTable::catch_up() const {
    copy("");
}

void ProgressTable::withdraw(const Bookkeeping& books, uint64_t written_at) const {
    const StateTables& tables = state_tables(schema_.layer());
    std::vector<std::string> rows;
    for (const Bookkeeping::Window& window : books.windows) {
        const RangeSet derived = books.coverage.completed(window.loader, Stage::transform);
        for (const Span& span : window.before) {
            if (!span.completed(Stage::transform) || derived.clip(span.range) == RangeSet(span.range)) continue;
            rows.push_back(fmt::format("({}, {}, {}, 'failed', 'being rolled back', now(), {})",
                                       literal(span_owner(span.loader, span.stage)), span.range.begin,
                                       span.range.end - 1, written_at - 1));
        }
    }
    if (rows.empty()) return;
    const std::string sql = fmt::format(
        "INSERT INTO {} (raw_table_name, {}, {}, status, error_message, processed_at, version) SETTINGS "
        "insert_allow_materialized_columns = 1, async_insert = 0 VALUES {}",
        schema_.view(table_name), tables.start_column, tables.end_column, fmt::join(rows, ", "));
    client_.retries().run([&] { client_.run(sql); });
}

void ProgressTable::publish(const Commit& commit, const Bookkeeping& books) const {
    const auto has_progress = [](const Bookkeeping::Window& window) {
        return derives(window.before) || derives(window.after);
    };
    if (std::ranges::none_of(books.windows, has_progress)) return;
    const Replace* replace = commit.replacement();
    if (replace == nullptr || (!derives(replace->spans) && !derives(replace->basis))) return catch_up();
    const StateTables& tables = state_tables(schema_.layer());
    // Each is deleted by the very next version, so the ledger's row for the same key still counts.
    copy(fmt::format(
        "UNION ALL SELECT {0}, version + 1, 0, 1 FROM {1} FINAL WHERE sequence = 0 AND raw_table_name = {2} AND {3} >= "
        "{4} AND {3} < {5} AND version + 1 < (SELECT max(written_at) FROM {6} WHERE entry = '{7}' AND text_key = {2} "
        "AND "
        "number_key >= {4} AND number_key < {5})",
        column_list(tables.transformer_progress), schema_.view(table_name),
        literal(span_owner(replace->loader->name, Stage::transform)), tables.start_column, replace->range.begin,
        replace->range.end, schema_.ledger(), table_name));
}

void ProgressTable::expire(std::span<const Cutoff> cutoffs) const {
    std::vector<std::string> conditions;
    for (const Cutoff& cutoff : cutoffs) {
        if (cutoff.kind == Cutoff::Kind::chunks)
            conditions.push_back(
                cutoff.hides_chunk("substring(raw_table_name, 5)", state_tables(schema_.layer()).start_column));
    }
    if (conditions.empty()) return;
    const std::string rows = fmt::format("FROM {} WHERE {}", schema_.view(table_name), fmt::join(conditions, " OR "));
    client_.retries().run([&] {
        if (!client_.run(fmt::format("SELECT 1 {} LIMIT 1", rows)).empty())
            client_.run("DELETE " + rows, {{"lightweight_deletes_sync", "1"}});
    });
}

bool ProgressTable::is_exact_copy() const {
    const StateTables& tables = state_tables(schema_.layer());
    const std::string sql = fmt::format(
        "SELECT sum(requested) = 0 AND sum(derived) = 0 FROM (SELECT countIf(sequence = 0) AS requested, "
        "sumIf(toInt64({1} - {0} + 1), status = 'completed') AS derived FROM {2} FINAL UNION ALL SELECT 0, "
        "-sumIf(toInt64({1} - {0} + 1), status = 'completed') FROM {3} FINAL WHERE entry = 'coverage' AND stage = "
        "'transform')",
        tables.start_column, tables.end_column, schema_.view(table_name), schema_.ledger());
    return client_.retries().run([&] { return client_.run(sql); }).at(0).at(0) == "1";
}

Requests ProgressTable::differences() const {
    const StateTables& tables = state_tables(schema_.layer());
    const std::string sql = fmt::format(
        "SELECT raw_table_name, {0}, {1} FROM {2} FINAL WHERE sequence = 0 UNION ALL {5}SELECT raw_table_name, {0}, "
        "{1} "
        "FROM {3} FINAL WHERE entry = '{4}' AND NOT {6} AND status = 'completed' AND (text_key, number_key) NOT IN "
        "(SELECT "
        "raw_table_name, {0} FROM {2} FINAL WHERE status = 'completed')",
        tables.start_column, tables.end_column, schema_.view(table_name), schema_.ledger(), table_name,
        with_cutoffs(schema_.ledger()), is_cut_off(Cutoff::Kind::chunks, loader_of_progress_row));
    Requests found;
    for (const auto& row : client_.retries().run([&] { return client_.run(sql); })) {
        const Position last = std::min(parse_uint64(row.at(2)), no_end - 1);
        found[std::string(loader_of_owner(row.at(0)))].add({parse_uint64(row.at(1)), last + 1});
    }
    return found;
}

Requests ProgressTable::requests() {
    constexpr double looks_apart = 20;
    const double started = steady_seconds();
    if (started < next_look_) return {};
    if (is_exact_copy()) {
        next_look_ = started + looks_apart * (steady_seconds() - started);
        return {};
    }
    // Another worker's commit differs too, for the moment until it is published.
    constexpr double seconds_to_publish = 0.5;
    Requests lasting = differences();
    if (lasting.empty()) return lasting;
    sleep_seconds(seconds_to_publish, client_.retries().stop());
    Requests later = differences();
    for (auto& [loader, ranges] : lasting) ranges = ranges.clip(later[loader]);
    return lasting;
}

}  // namespace chainkeep::clickhouse
