#include "store/postgres/state.hpp"

#include "store/expiry.hpp"
#include "store/upgrade.hpp"

namespace chainkeep::postgres {

void State::find(const Table& table, const Search& search, const RowVisitor& visit) {
    schema_.select(connection_, table, clauses_of(connection_, table, search), visit, search.seconds);
}

void State::visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) {
    for (const Stage stage : stages)
        select_spans(loader, stage, range, [&](const StoredRow& row) { visit(tables_.read_span(stage, row)); });
}

std::vector<Setting> State::settings() {
    std::vector<Setting> found;
    read_whole(tables_.store_info, [&](const StoredRow& row) { found.push_back(read_setting(row)); });
    return found;
}

std::string State::is_of(std::string_view loader, Stage stage) const {
    return fmt::format("{} = {}", tables_.spans(stage).key.front(), connection_.literal(span_owner(loader, stage)));
}

void State::select_spans(const LoaderInfo& loader, Stage stage, Range range, const RowVisitor& visit) const {
    const Range starts{cell_of(range.begin, loader.chunk_size(chunk_size_)).begin, range.end};
    schema_.select(
        connection_, tables_.spans(stage),
        fmt::format("WHERE {} AND {} AND {} >= {} ORDER BY {}", is_of(loader.name, stage),
                    in_range(tables_.start_column, starts), tables_.end_column, range.begin, tables_.start_column),
        visit);
}

void State::erase(const Table& table, std::string_view condition) const {
    connection_.run(fmt::format("DELETE FROM {} WHERE {}", schema_.qualified(table.name), condition));
}

template <class Entry>
uint64_t State::extend_log(const TableOf<Entry>& table, std::vector<Entry> entries) const {
    const uint64_t first = parse_uint64(connection_.run(fmt::format(
        "SELECT coalesce(max({}), 0) + 1 FROM {}", table.key.front(), schema_.qualified(table.name)))[0][0]);
    for (size_t i = 0; i < entries.size(); ++i) entries[i].id = first + i;
    schema_.insert(connection_, table.rows_of(entries));
    return first;
}

void State::lock() const {
    const auto format = connection_.run(
        fmt::format("{}; SET LOCAL chainkeep.format = {}; SELECT value FROM {} WHERE name = 'format_version'",
                    schema_.lock("state"), format_version, schema_.qualified(tables_.store_info.name)));
    check_format(parse_uint64(format.empty() ? "0" : format.front().at(0)));
}

void State::expire_spans(std::string_view loader, Clear::Why why, Range chunks) const {
    const auto among = [&](Stage stage) {
        return fmt::format("{} AND {}", is_of(loader, stage), in_range(tables_.start_column, chunks));
    };
    if (why == Clear::Why::expired) {
        for (const Stage stage : stages) erase(tables_.spans(stage), among(stage));
        return;
    }
    connection_.run(fmt::format("UPDATE {} SET raw_kept = false WHERE {} AND raw_kept AND status = 'completed'",
                                schema_.qualified(tables_.load_state.name), among(Stage::load)));
}

void State::expire_whole_chunks(const Clear& step) const {
    const uint64_t size = step.loader->chunk_size(chunk_size_);
    expire_spans(step.loader->name, step.why,
                 {cell_of(step.range.begin + size - 1, size).begin, cell_of(step.range.end, size).begin});
}

void State::record(const Bookkeeping& books) const {
    for (const ExpiredChunks& chunks : expired_chunks(books, chunk_size_))
        expire_spans(chunks.loader, chunks.why, chunks.range);
    for (const auto& [window, stage] : std::views::cartesian_product(books.windows, stages)) {
        erase(tables_.spans(stage),
              fmt::format("{} AND {}", is_of(window.loader, stage), in_range(tables_.start_column, window.range)));
        schema_.insert(connection_, tables_.spans(stage).rows_of(of_stage(window.after, stage)));
    }
    for (const Run& run : books.coverage_before.runs_not_in(books.coverage)) {
        erase(tables_.coverage, fmt::format("loader_name = {} AND stage = '{}' AND {}", connection_.literal(run.loader),
                                            name_of(run.stage), in_range(tables_.start_column, run.range)));
    }
    schema_.insert(connection_, tables_.coverage.rows_of(books.coverage.runs_not_in(books.coverage_before)));
    const std::vector<Checkpoint> moved = books.moved_checkpoints();
    for (const Checkpoint& checkpoint : moved)
        erase(tables_.checkpoints, "loader_name = " + connection_.literal(checkpoint.loader));
    schema_.insert(connection_, tables_.checkpoints.rows_of(moved));

    if (!books.reorgs.empty()) extend_log(tables_.reorgs, books.reorgs);
    if (books.changes.empty()) return;
    const uint64_t first = extend_log(tables_.changes, books.changes);
    connection_.run(
        fmt::format("SELECT pg_notify('chainkeep_changes', (to_jsonb(entry) || jsonb_build_object('schema', "
                    "'{}'))::text) FROM {} entry "
                    "WHERE change_id >= {} ORDER BY change_id",
                    schema_.name(), schema_.qualified(tables_.changes.name), first));
}

}  // namespace chainkeep::postgres
