#include "store/parquet/state_files.hpp"

#include <ranges>

#include "store/expiry.hpp"
#include "store/parquet/reader.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {
namespace {

constexpr uint64_t chunks_a_page = 200;

using Page = std::vector<Span>;

/// A span is on the page where its chunk starts, even if that chunk is wider than a page.
Range starts_of_chunks(Range range, uint64_t chunk_size) {
    return range.empty() ? range
                         : Range{cell_of(range.begin, chunk_size).begin, cell_of(range.end - 1, chunk_size).begin + 1};
}

/// Visits the pages that overlap `range`, each with its name.
void visit_pages(Folder& folder, Stage stage, Range range, const std::function<void(Range, Page)>& visit) {
    const StateTables& tables = state_tables(folder.layer());
    folder.visit_files(tables.spans(stage).name, range, Order::ascending, [&](const OpenFile& file, Range /*left*/) {
        Page page;
        read_parquet(file.file, tables.spans(stage), std::nullopt,
                     [&](const StoredRow& row) { page.push_back(tables.read_span(stage, row)); });
        visit(file.id.range, std::move(page));
    });
}

/// The pages that the windows change, as they are afterwards.
std::map<Range, Page> pages_after(const std::vector<Bookkeeping::Window>& windows, Stage stage, uint64_t page_size,
                                  Folder& folder) {
    std::map<Range, Page> pages;
    for (const Bookkeeping::Window& window : windows) {
        const Page added = of_stage(window.after, stage);
        if (added == of_stage(window.before, stage)) continue;
        visit_pages(folder, stage, starts_of_chunks(window.range, window.chunk_size),
                    [&](Range name, const Page& page) { pages.try_emplace(name, page); });
        for (auto& [name, page] : pages) {
            std::erase_if(page, [&](const Span& span) {
                return span.loader == window.loader && span.range.overlaps(window.range);
            });
        }
        for (const Span& span : added)
            pages[cell_of(starts_of_chunks(span.range, window.chunk_size).begin, page_size)].push_back(span);
    }
    return pages;
}

/// The positions at which the runs of `stage` may have a span on a page.
RangeSet paged_positions(const Coverage& coverage, Stage stage, uint64_t chunk_size) {
    const uint64_t widest_chunk = LoaderInfo{.is_sparse = true}.chunk_size(chunk_size);
    RangeSet positions;
    for (const Run& run : coverage.runs()) {
        if (run.stage != stage) continue;
        const Position wide_start = cell_of(run.range.begin, widest_chunk).begin;
        positions.add({wide_start, wide_start + 1});
        positions.add(run.range);
    }
    return positions;
}

void write_pages(const Bookkeeping& books, Stage stage, uint64_t chunk_size, Edit& edit) {
    Folder& folder = edit.folder();
    const TableOf<Span>& table = state_tables(folder.layer()).spans(stage);
    std::vector<ExpiredChunks> expired = expired_chunks(books, chunk_size);
    if (stage != Stage::load)
        std::erase_if(expired, [](const ExpiredChunks& chunks) { return chunks.why != Clear::Why::expired; });
    const auto write = [&](Range name, Page page) {
        for (const ExpiredChunks& chunks : expired) chunks.apply_to(page);
        std::ranges::sort(page, {}, [](const Span& span) { return std::tie(span.loader, span.range); });
        page.empty() ? edit.remove({table.name, name}) : edit.write(table.rows_of(page), name);
    };
    const std::map<Range, Page> windowed = pages_after(books.windows, stage, chunks_a_page * chunk_size, folder);
    for (const auto& [name, page] : windowed) write(name, page);

    // The other pages are read one at a time, and only if anything may be left on them.
    std::set<Range> others;
    for (const ExpiredChunks& chunks : expired) {
        const auto found = folder.list_of(table.name).overlapping(starts_of_chunks(chunks.range, chunks.chunk_size));
        others.insert_range(found.files | std::views::transform(&ListedFile::range));
    }
    std::erase_if(others, [&](Range name) { return windowed.contains(name); });
    const RangeSet left = others.empty() ? RangeSet() : paged_positions(books.coverage, stage, chunk_size);
    for (const Range name : others) left.clip(name).empty() ? write(name, {}) : visit_pages(folder, stage, name, write);
}

std::optional<Range> last_file_of(Folder& folder, const Table& log) {
    const auto files = folder.list_of(log.name).overlapping(all_positions, 1, Order::descending).files;
    return files.empty() ? std::nullopt : std::optional(files.front().range);
}

template <class Entry>
void extend_log(const TableOf<Entry>& log, std::vector<Entry> entries, Edit& edit) {
    if (entries.empty()) return;
    const uint64_t first = last_file_of(edit.folder(), log).value_or(Range{0, 1}).end;
    for (size_t i = 0; i < entries.size(); ++i) entries[i].id = first + i;
    edit.write(log.rows_of(entries), {first, first + entries.size()}, Generation::fresh);
}

}  // namespace

void visit_span_pages(Folder& folder, std::string_view loader, uint64_t chunk_size, Range range,
                      const SpanVisitor& visit) {
    for (const Stage stage : stages) {
        visit_pages(folder, stage, starts_of_chunks(range, chunk_size), [&](Range /*name*/, const Page& page) {
            for (const Span& span : page) {
                if (span.loader == loader && span.range.overlaps(range)) visit(span);
            }
        });
    }
}

void record(const Bookkeeping& books, uint64_t chunk_size, Edit& edit) {
    const StateTables& tables = state_tables(edit.folder().layer());
    for (const Stage stage : stages) write_pages(books, stage, chunk_size, edit);
    if (books.coverage != books.coverage_before) edit.write(tables.coverage.rows_of(books.coverage.runs()), {});
    if (!books.moved_checkpoints().empty()) edit.write(tables.checkpoints.rows_of(books.checkpoints), {});
    extend_log(tables.changes, books.changes, edit);
    extend_log(tables.reorgs, books.reorgs, edit);
}

void name_logs_by_their_ids(Edit& edit) {
    Folder& folder = edit.folder();
    for (const Table* log : state_tables(folder.layer()).all()) {
        const auto name = log->is_log ? last_file_of(folder, *log) : std::nullopt;
        if (!name) continue;
        const FileId old{log->name, *name};
        Range held{name->begin, name->begin};
        read_parquet(*folder.open(old), log->select({}), std::nullopt,
                     [&](const StoredRow& row) { held.end = row.number(log->key.front()) + 1; });
        if (held == *name) continue;
        edit.remove(old);
        if (held.empty()) continue;
        StagedFile same = folder.stage();
        os::hard_link(folder.path_of(old), same.path());
        edit.add({log->name, held}, std::move(same), Generation::final);
    }
}

}  // namespace chainkeep
