#include "store/postgres/state.hpp"

#include "store/bookkeeping.hpp"
#include "store/upgrade.hpp"

namespace chainkeep::postgres {

std::vector<Setting> State::settings() const {
    std::vector<Setting> found;
    schema_.select(connection_, tables_.store_info, "",
                   [&](const StoredRow& row) { found.push_back(read_setting(row)); });
    return found;
}

std::vector<Checkpoint> State::checkpoints() const {
    std::vector<Checkpoint> found;
    schema_.select(connection_, tables_.checkpoints, "",
                   [&](const StoredRow& row) { found.push_back(tables_.read_checkpoint(row)); });
    return found;
}

std::string State::is_of(std::string_view loader, Stage stage) const {
    return fmt::format("{} = {}", tables_.spans(stage).key.front(), connection_.literal(span_owner(loader, stage)));
}

void State::select_spans(std::string_view loader, Stage stage, Range range, uint64_t chunk_size,
                         const RowVisitor& visit) const {
    const Range starts{cell_of(range.begin, chunk_size).begin, range.end};
    schema_.select(
        connection_, tables_.spans(stage),
        fmt::format("WHERE {} AND {} AND {} >= {} ORDER BY {}", is_of(loader, stage),
                    in_range(tables_.start_column, starts), tables_.end_column, range.begin, tables_.start_column),
        visit);
}

std::optional<Span> State::last_completed(std::string_view loader, Stage stage, Position below) const {
    std::optional<Span> found;
    schema_.select(connection_, tables_.spans(stage),
                   fmt::format("WHERE {} AND {} AND status = 'completed' ORDER BY {} DESC LIMIT 1",
                               is_of(loader, stage), in_range(tables_.start_column, {0, below}), tables_.start_column),
                   [&](const StoredRow& row) { found = tables_.read_span(stage, row); });
    return found;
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

void State::record(const Commit& commit, uint64_t chunk_size) const {
    const std::string_view loader = commit.loader->name;
    lock();
    const SpanReader read = [&](Range range) {
        std::vector<Span> spans;
        for (const Stage stage : stages) {
            select_spans(loader, stage, range, chunk_size,
                         [&](const StoredRow& row) { spans.push_back(tables_.read_span(stage, row)); });
        }
        return spans;
    };
    const auto old = checkpoint_of(loader, checkpoints());
    const Bookkeeping books = book(commit, read, old, chunk_size);

    for (const Stage stage : stages) {
        if (books.window.empty()) break;
        const TableOf<Span>& table = tables_.spans(stage);
        connection_.run(fmt::format("DELETE FROM {} WHERE {} AND {}", schema_.qualified(table.name),
                                    is_of(loader, stage), in_range(tables_.start_column, books.window)));
        schema_.insert(connection_, table.rows_of(books.spans_of(stage)));
    }
    if (books.checkpoint != old) {
        connection_.run(fmt::format("DELETE FROM {} WHERE loader_name = {}",
                                    schema_.qualified(tables_.checkpoints.name), connection_.literal(loader)));
        schema_.insert(connection_, tables_.checkpoints.rows_of(std::span(&books.checkpoint, 1)));
    }
    if (commit.reorg) extend_log(tables_.reorgs, {*commit.reorg});
    if (books.changes.empty()) return;
    const uint64_t first = extend_log(tables_.changes, books.changes);
    connection_.run(
        fmt::format("SELECT pg_notify('chainkeep_changes', (to_jsonb(entry) || jsonb_build_object('schema', "
                    "'{}'))::text) FROM {} entry "
                    "WHERE change_id >= {} ORDER BY change_id",
                    schema_.name(), schema_.qualified(tables_.changes.name), first));
}

}  // namespace chainkeep::postgres
