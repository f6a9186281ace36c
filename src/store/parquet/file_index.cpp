#include "store/parquet/file_index.hpp"

#include <algorithm>
#include <ranges>

#include <parquet/arrow/reader.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/file_reader.h>

#include "codec/number.hpp"

namespace chainkeep {

/// What one row group knows of a column's values.
// NOLINTNEXTLINE(misc-use-internal-linkage): in a unity build GCC wants a member's type as visible as its class
struct RowGroupSummary {
    Range bounds;
    std::unique_ptr<parquet::BloomFilter> filter;

    bool may_have(const Column& column, const std::string& value) const {
        if (column.type == Type::uint64) return bounds.contains(parse_uint64(value));
        return column.type != Type::hex || !filter || filter->FindHash(filter->Hash(value));
    }
};

namespace {

constexpr size_t most_bytes = 256 << 20;
/// About how much larger a footer is in memory than in its file.
constexpr size_t footer_growth = 10;

std::vector<RowGroupSummary> read_summaries(const os::File& file,
                                            const std::shared_ptr<parquet::FileMetaData>& metadata,
                                            const std::string& column) {
    std::vector<RowGroupSummary> summaries;
    ParquetReader(file, metadata).use([&](parquet::arrow::FileReader& reader) {
        const int index = metadata->schema()->ColumnIndex(column);
        if (index < 0) throw parquet::ParquetException("it has no column ", column);
        auto& filters = reader.parquet_reader()->GetBloomFilterReader();
        for (int group = 0; group < metadata->num_row_groups(); ++group)
            summaries.push_back(
                {bounds_of(*metadata, group, index), filters.RowGroup(group)->GetColumnBloomFilter(index)});
    });
    return summaries;
}

}  // namespace

struct FileIndex::Entry {
    os::File::Identity identity;
    std::mutex mutex;
    std::shared_ptr<parquet::FileMetaData> metadata;
    /// Of the columns that have been searched, one for each row group.
    std::map<std::string, std::vector<RowGroupSummary>> summaries;
    /// What the index has counted for it. Under the index's lock.
    size_t bytes = 0;
    bool is_kept = true;
};

void FileIndex::drop(const FileId& id) {
    const std::shared_ptr<Entry> dropped = entries_.extract(id).mapped();
    bytes_ -= dropped->bytes;
    dropped->is_kept = false;
}

void FileIndex::forget_removed(Folder& folder) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() < kept_by_last_sweep_ + kept_by_last_sweep_ / 4 + 16) return;
    for (const FileId& id : entries_ | std::views::keys | std::ranges::to<std::vector>()) {
        if (!std::ranges::contains(folder.list_of(id.table).overlapping(id.range, 1).files, id.range,
                                   &ListedFile::range))
            drop(id);
    }
    kept_by_last_sweep_ = entries_.size();
}

std::shared_ptr<FileIndex::Entry> FileIndex::entry_of(const FileId& id, const os::File& file) {
    const os::File::Identity identity = file.identity();
    const std::scoped_lock lock(mutex_);
    // Searches walk the files in order, so dropping the least recently used would drop each just before its use.
    while (bytes_ > most_bytes) drop(entries_.begin()->first);
    if (entries_.contains(id) && entries_.at(id)->identity != identity) drop(id);
    std::shared_ptr<Entry>& entry = entries_[id];
    if (!entry) entry = std::make_shared<Entry>(identity);
    return entry;
}

void FileIndex::account_for(Entry& entry, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    entry.bytes += bytes;
    if (entry.is_kept) bytes_ += bytes;
}

FileIndex::Candidates FileIndex::candidates(const FileId& id, const os::File& file, const Table& table,
                                            const Search& search) {
    const std::shared_ptr<Entry> entry = entry_of(id, file);
    const std::scoped_lock lock(entry->mutex);
    if (!entry->metadata) {
        ParquetReader(file).use([&](auto& reader) { entry->metadata = reader.parquet_reader()->metadata(); });
        account_for(*entry, footer_growth * entry->metadata->size());
    }
    const auto summary_of = [&](const std::string& column, int group) -> const RowGroupSummary& {
        if (!entry->summaries.contains(column)) {
            for (const RowGroupSummary& read : entry->summaries[column] = read_summaries(file, entry->metadata, column))
                account_for(*entry, read.filter ? read.filter->GetBitsetSize() : 0);
        }
        return entry->summaries.at(column).at(group);
    };
    Candidates found{entry->metadata};
    for (int group = 0; group < entry->metadata->num_row_groups(); ++group) {
        const auto may_match = [&](const Match& match) {
            return std::ranges::any_of(
                std::views::cartesian_product(match.columns, match.values), [&](const auto& pair) {
                    const auto& [column, value] = pair;
                    return summary_of(column, group).may_have(table.columns[table.index_of(column)], value);
                });
        };
        if (summary_of(table.columns.front().name, group).bounds.overlaps(search.range) &&
            std::ranges::all_of(search.matches, may_match))
            found.groups.push_back(group);
    }
    return found;
}

}  // namespace chainkeep
