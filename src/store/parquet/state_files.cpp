#include "store/parquet/state_files.hpp"

#include <algorithm>
#include <ranges>

#include "store/parquet/reader.hpp"
#include "store/upgrade.hpp"
#include "table/derivation.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t chunks_a_page = 200;
constexpr uint64_t entries_a_page = 1000;

/// `parse` of each row of one file.
template <class Parse>
auto read_all(const Folder::Lock& lock, const Table& table, Range name, Parse parse) {
    std::vector<std::invoke_result_t<Parse, const StoredRow&>> values;
    read_parquet(lock.open({table.name, name}), table, std::nullopt,
                 [&](const StoredRow& row) { values.push_back(parse(row)); });
    return values;
}

}  // namespace

std::vector<Setting> StateFiles::settings() const {
    if (!lock_.has_base(tables_.store_info.name)) return {};
    return read_all(lock_, tables_.store_info, {}, read_setting);
}

void StateFiles::check_format() const {
    chainkeep::check_format(format_in(settings()));
}

std::vector<Checkpoint> StateFiles::checkpoints() const {
    if (!lock_.has_base(tables_.checkpoints.name)) return {};
    return read_all(lock_, tables_.checkpoints, {}, [&](const StoredRow& row) { return tables_.read_checkpoint(row); });
}

StateFiles::Page StateFiles::read_page(Stage stage, const FileId& file) const {
    return read_all(lock_, tables_.spans(stage), file.range,
                    [&](const StoredRow& row) { return tables_.read_span(stage, row); });
}

void StateFiles::visit_spans(std::string_view loader, Range range, const SpanVisitor& visit) const {
    for (const Stage stage : stages) {
        for (const FileId& file : lock_.files(tables_.spans(stage).name, range)) {
            for (const Span& span : read_page(stage, file)) {
                if (span.loader == loader && span.range.overlaps(range)) visit(span);
            }
        }
    }
}

std::optional<Span> StateFiles::last_completed(std::string_view loader, Stage stage, Position below) const {
    for (const FileId& file : lock_.files(tables_.spans(stage).name, {0, below}) | std::views::reverse) {
        for (Span& span : read_page(stage, file) | std::views::reverse) {
            if (span.loader == loader && span.completed(stage) && span.range.begin < below) return std::move(span);
        }
    }
    return std::nullopt;
}

void StateFiles::record(const Commit& commit, uint64_t chunk_size, Edit& edit) const {
    check_format();
    const std::string_view loader = commit.loader->name;
    const SpanReader read = [&](Range range) {
        std::vector<Span> spans;
        visit_spans(loader, range, [&](const Span& span) { spans.push_back(span); });
        return spans;
    };
    std::vector<Checkpoint> all = checkpoints();
    const auto place = std::ranges::lower_bound(all, loader, {}, &Checkpoint::loader);
    const auto old = place != all.end() && place->loader == loader ? std::optional(*place) : std::nullopt;
    const Bookkeeping books = book(commit, read, old, chunk_size);

    for (const Stage stage : stages) write_spans(loader, books, stage, chunks_a_page * chunk_size, edit);
    extend_log<Change>(tables_.changes, &StateTables::read_change, books.changes, edit);
    extend_log(tables_.reorgs, &StateTables::read_reorg, just(commit.reorg), edit);
    if (books.checkpoint == old) return;
    all.insert(old ? all.erase(place) : place, books.checkpoint);
    edit.write(tables_.checkpoints.rows_of(all), {});
}

void StateFiles::write_spans(std::string_view loader, const Bookkeeping& books, Stage stage, uint64_t page_size,
                             Edit& edit) const {
    const TableOf<Span>& table = tables_.spans(stage);
    std::map<Range, Page> before;
    for (const FileId& file : lock_.files(table.name, books.window)) before[file.range] = read_page(stage, file);

    std::map<Range, Page> after = before;
    for (auto& [name, page] : after) {
        std::erase_if(page,
                      [&](const Span& span) { return span.loader == loader && span.range.overlaps(books.window); });
    }
    for (const Span& span : books.spans_of(stage)) after[cell_of(span.range.begin, page_size)].push_back(span);
    for (auto& [name, page] : after) {
        std::ranges::sort(page, {}, [](const Span& span) { return std::tie(span.loader, span.range); });
        if (page.empty()) {
            edit.remove({table.name, name});
        } else if (page != before[name]) {
            edit.write(table.rows_of(page), name);
        }
    }
}

template <class Entry>
void StateFiles::extend_log(const TableOf<Entry>& table, Entry (StateTables::*read)(const StoredRow&) const,
                            std::span<const Entry> added, Edit& edit) const {
    if (added.empty()) return;
    const auto files = lock_.files(table.name, all_positions);
    std::map<Range, std::vector<Entry>> pages;
    uint64_t last_id = 0;
    if (!files.empty()) {
        auto page =
            read_all(lock_, table, files.back().range, [&](const StoredRow& row) { return (tables_.*read)(row); });
        last_id = page.empty() ? files.back().range.begin : page.back().id;
        if (files.back().range.contains(last_id + 1)) pages[files.back().range] = std::move(page);
    }
    for (Entry entry : added) {
        entry.id = ++last_id;
        pages[cell_of(entry.id, entries_a_page)].push_back(std::move(entry));
    }
    for (const auto& [name, page] : pages) edit.write(table.rows_of(page), name);
}

}  // namespace chainkeep
