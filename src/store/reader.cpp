#include "store/reader.hpp"

#include <utility>

#include "codec/number.hpp"
#include "store/state_tables.hpp"
#include "store/upgrade.hpp"

namespace chainkeep {

std::optional<StoreInfo> StoreReader::info() {
    const std::vector<Setting> stored = settings();
    std::map<std::string, std::string> values(stored.begin(), stored.end());
    if (values.empty()) return std::nullopt;
    const uint64_t format = format_in(stored);
    if (format > format_version) {
        throw Error("the store at {} has format {}, and this chainkeep reads up to format {}; upgrade chainkeep",
                    location(), format, format_version);
    }
    if (!values.contains("network_id")) return std::nullopt;
    return StoreInfo{values["network_id"], values["network_name"], parse_uint64(values["chunk_size"])};
}

bool StoreReader::needs_upgrade() {
    return is_upgrade_due(settings());
}

Found TableReader::search(const Table& table, Search search) {
    struct Enough {};
    Found found{Rows(table)};
    const size_t limit = search.limit;
    if (limit != no_end) ++search.limit;
    if (table.has_ranges() && !search.after.empty()) {
        const Position last = parse_uint64(search.after.front());
        search.range = search.range.clip(search.descending ? Range{0, last + 1} : Range{last, no_end});
    }
    if (search.range.empty()) return found;
    try {
        find(table, search, [&](const StoredRow& row) {
            // A database's own limit ends its reply, which keeps the connection.
            if (std::exchange(found.has_more, found.rows.count == limit || found.rows.size_bytes() > Found::most_bytes))
                throw Enough();
            if (!found.has_more) found.rows.append(row);
        });
    } catch (const Enough&) {
        return found;
    }
    return found;
}

uint64_t StoreReader::chunk_size() {
    if (chunk_size_ == 0) chunk_size_ = info().value().chunk_size;
    return chunk_size_;
}

std::vector<Span> StateReader::spans(const LoaderInfo& loader, Range range) {
    std::vector<Span> found;
    visit_spans(loader, range, [&](const Span& span) { found.push_back(span); });
    return found;
}

std::optional<Span> StateReader::last_completed(const LoaderInfo& loader, Stage stage, Position below) {
    while (const auto run = coverage().last_completed(loader.name, stage, below)) {
        below = std::min(below, run->range.end) - 1;
        for (Span& span : spans(loader, {below, below + 1})) {
            if (span.completed(stage)) return std::move(span);
        }
        // A reorg has just removed it, or someone has deleted its row.
    }
    return std::nullopt;
}

Coverage StateReader::coverage() {
    const StateTables& tables = state_tables(layer());
    Coverage found;
    read_whole(tables.coverage, [&](const StoredRow& row) { found.add(tables.read_run(row)); });
    return found;
}

Coverage StateReader::recount() {
    const StateTables& tables = state_tables(layer());
    Coverage found;
    for (const Stage stage : stages)
        read_whole(tables.spans(stage), [&](const StoredRow& row) { found.add(tables.read_span(stage, row)); });
    std::vector<Setting> settings;
    read_whole(tables.store_info, [&](const StoredRow& row) { settings.push_back(read_setting(row)); });
    if (is_upgrade_due(settings)) return found;
    // No chunk has a row for what is only planned, or for what is unlinked.
    for (Run& run : coverage().runs()) {
        if (run.stage >= Stage::plan) found.add(std::move(run));
    }
    return found;
}

std::vector<Checkpoint> StateReader::checkpoints() {
    const StateTables& tables = state_tables(layer());
    std::vector<Checkpoint> found;
    read_whole(tables.checkpoints, [&](const StoredRow& row) { found.push_back(tables.read_checkpoint(row)); });
    return found;
}

uint64_t StateReader::last_change() {
    const Table ids = state_tables(layer()).changes.select({});
    const Rows last = search(ids, {.descending = true, .limit = 1}).rows;
    return last.count > 0 ? last.columns.front().number<uint64_t>(0) : 0;
}

std::vector<Change> StateReader::rewrites_since(uint64_t change) {
    const StateTables& tables = state_tables(layer());
    const auto text = [](ChangeKind kind) { return std::string(name_of(kind)); };
    const Match rewrites{{"kind"},
                         {text(ChangeKind::replaced), text(ChangeKind::rolled_back), text(ChangeKind::expired)}};
    std::vector<Change> found;
    find(tables.changes, {.range = {change + 1, no_end}, .matches = {rewrites}},
         [&](const StoredRow& row) { found.push_back(tables.read_change(row)); });
    return found;
}

}  // namespace chainkeep
