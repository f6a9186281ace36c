#include "store/parquet/file_search.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/time.hpp"

namespace chainkeep {
namespace {

/// Each part is text that sorts as its value does.
using SortKey = std::vector<std::string>;

/// Decides on one row at a time.
class RowFilter {
  public:
    RowFilter(const Table& table, const Search& search) : table_(table), search_(search) {
        for (size_t i = 0; i < search.after.size(); ++i) after_.push_back(sortable(table.key.at(i), search.after[i]));
    }

    /// The columns that `keeps` reads.
    Table columns() const {
        Table needed = table_;
        std::erase_if(needed.columns, [&](const Column& column) {
            const auto uses_it = [&](const Match& match) { return std::ranges::contains(match.columns, column.name); };
            return !std::ranges::contains(table_.key, column.name) && std::ranges::none_of(search_.matches, uses_it);
        });
        return needed;
    }

    bool keeps(const StoredRow& row) const {
        if (table_.has_ranges() && !search_.range.contains(row.number(table_.key.front()))) return false;
        const auto holds = [&](const Match& match) {
            return std::ranges::any_of(match.columns, [&](const std::string& column) {
                return !row.is_null(column) && std::ranges::contains(match.values, value_in(row, column));
            });
        };
        return std::ranges::all_of(search_.matches, holds) && (after_.empty() || precedes(after_, key_of(row)));
    }

    SortKey key_of(const StoredRow& row) const {
        SortKey key;
        for (const std::string& column : table_.key) key.push_back(sortable(column, value_in(row, column)));
        return key;
    }

    bool precedes(const SortKey& one, const SortKey& other) const {
        return search_.descending ? one > other : one < other;
    }

  private:
    bool is_number(const std::string& column) const { return !is_text(table_.columns[table_.index_of(column)].type); }

    std::string value_in(const StoredRow& row, const std::string& column) const {
        const Type type = table_.columns[table_.index_of(column)].type;
        if (is_text(type)) return std::string(row.text(column));
        return type == Type::int64 ? std::to_string(row.signed_number(column)) : std::to_string(row.number(column));
    }

    std::string sortable(const std::string& column, const std::string& value) const {
        return is_number(column) ? fmt::format("{:0>20}", value) : value;
    }

    const Table& table_;
    const Search& search_;
    SortKey after_;
};

/// The few tables without ranges are not in key order across their files.
void search_whole(Folder& folder, const Table& table, const Search& search, const RowVisitor& visit) {
    struct Kept {
        SortKey key;
        BatchPointer batch;
        int64_t index;
    };
    const RowFilter filter(table, search);
    std::vector<Kept> kept;
    visit_whole(folder, table, [&](const os::File& file) {
        ParquetReader(file).read(table, std::nullopt, [&](const BatchPointer& batch) {
            int64_t index = 0;
            visit_rows(*batch, [&](const StoredRow& row) {
                if (filter.keeps(row)) kept.push_back({filter.key_of(row), batch, index});
                ++index;
            });
        });
    });
    std::ranges::sort(kept, std::bind_front(&RowFilter::precedes, &filter), &Kept::key);
    for (const Kept& row : kept) visit_row(*row.batch, row.index, visit);
}

void search_file(const FileId& id, const os::File& file, FileIndex& index, const Table& table, const Search& search,
                 double deadline, const RowVisitor& visit) {
    const auto check_time = [&] {
        if (steady_seconds() > deadline) throw Error("a search of {} took over {} s", table.name, search.seconds);
    };
    check_time();
    auto [metadata, groups] = index.candidates(id, file, table, search);
    if (groups.empty()) return;
    if (search.descending) std::ranges::reverse(groups);
    const RowFilter filter(table, search);
    ParquetReader reader(file, metadata);
    for (const int group : groups) {
        check_time();
        std::vector<int64_t> kept;
        int64_t next = 0;
        visit_rows(*reader.read_group(filter.columns(), group), [&](const StoredRow& row) {
            if (filter.keeps(row)) kept.push_back(next);
            ++next;
        });
        if (kept.empty()) continue;
        if (search.descending) std::ranges::reverse(kept);
        const BatchPointer whole = reader.read_group(table, group);
        for (const int64_t row : kept) visit_row(*whole, row, visit);
    }
}

}  // namespace

void search_files(Folder& folder, FileIndex& index, const Table& table, Search search, const RowVisitor& visit) {
    if (!table.has_ranges()) return search_whole(folder, table, search, visit);
    const double deadline =
        search.seconds > 0 ? steady_seconds() + search.seconds : std::numeric_limits<double>::infinity();
    index.forget_removed(folder);
    folder.visit_files(table.name, search.range, search.descending ? Order::descending : Order::ascending,
                       [&](const OpenFile& file, Range left) {
                           search.range = left;
                           search_file(file.id, file.file, index, table, search, deadline, visit);
                       });
}

void visit_whole(Folder& folder, const Table& table, const std::function<void(const os::File&)>& visit) {
    if (const auto base = folder.open({table.name})) visit(*base);
    folder.visit_files(table.name, all_positions, Order::ascending,
                       [&](const OpenFile& file, Range /*left*/) { visit(file.file); });
}

}  // namespace chainkeep
