#include "store/parquet/reader.hpp"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/util/io_util.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "store/reader.hpp"

namespace chainkeep {
namespace {

constexpr int64_t read_buffer_bytes = 64 << 10;

std::string_view first_sentence(std::string_view message) {
    if (message.ends_with('.')) message.remove_suffix(1);
    return message.substr(0, message.find(". "));
}

/// Parquet's code throws as well as returns failures. Only those that are not the system's are the file's own.
void with_context(const os::File& file, const std::function<void()>& work) {
    try {
        work();
    } catch (const parquet::ParquetStatusException& error) {
        const arrow::Status& status = error.status();
        if (status.IsOutOfMemory() || arrow::internal::ErrnoFromStatus(status) != 0)
            throw Error("cannot read {}: {}", file.path(), cause_of(status));
        throw Unreadable(file.path(), first_sentence(status.message()));
    } catch (const parquet::ParquetException& error) {
        throw Unreadable(file.path(), first_sentence(error.what()));
    }
}

/// No column has more than one leaf, so a field's index is also its leaf's.
std::vector<int> columns_in(parquet::arrow::FileReader& reader, const Table& table) {
    std::shared_ptr<arrow::Schema> schema;
    PARQUET_THROW_NOT_OK(reader.GetSchema(&schema));
    std::vector<int> columns;
    const auto wanted = arrow_schema(table);
    for (const auto& field : wanted->fields()) {
        columns.push_back(schema->GetFieldIndex(field->name()));
        if (columns.back() < 0) throw parquet::ParquetException("it has no column ", field->name());
        // A file may be from before its column could be NULL.
        if (const auto& found = schema->field(columns.back());
            !found->WithNullable(found->nullable() || field->nullable())->Equals(field))
            throw parquet::ParquetException("it has '", found->ToString(), "' where chainkeep writes '",
                                            field->ToString(), "'");
    }
    return columns;
}

}  // namespace

BatchPointer rows_in(const arrow::RecordBatch& batch, Range range) {
    const std::span positions(batch.column_data(0)->GetValues<Position>(1), batch.num_rows());
    const auto begin = std::ranges::lower_bound(positions, range.begin);
    return batch.Slice(begin - positions.begin(), std::ranges::lower_bound(positions, range.end) - begin);
}

int64_t rows_a_step(const Table& table) {
    return table.name.starts_with("raw_") ? 2 : 1024;
}

ParquetReader::ParquetReader(const os::File& file, std::shared_ptr<parquet::FileMetaData> metadata) : file_(file) {
    parquet::ReaderProperties properties(memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(read_buffer_bytes);
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_pre_buffer(false);
    const auto input = value_of(arrow::io::ReadableFile::Open(file.duplicate(), memory_pool()));
    with_context(file, [&] {
        parquet::arrow::FileReaderBuilder builder;
        PARQUET_THROW_NOT_OK(builder.Open(input, properties, std::move(metadata)));
        PARQUET_ASSIGN_OR_THROW(reader_, builder.memory_pool(memory_pool())->properties(arrow_properties)->Build());
    });
}

ParquetReader::~ParquetReader() = default;

void ParquetReader::use(const std::function<void(parquet::arrow::FileReader&)>& work) {
    with_context(file_, [&] { work(*reader_); });
}

void ParquetReader::read(const Table& table, std::optional<Range> range,
                         const std::function<void(const BatchPointer&)>& visit) {
    std::unique_ptr<arrow::RecordBatchReader> batches;
    with_context(file_, [&] {
        const auto metadata = reader_->parquet_reader()->metadata();
        std::vector<int> groups;
        for (int group = 0; group < metadata->num_row_groups(); ++group) {
            if (!range || range->overlaps(bounds_of(*metadata, group, 0))) groups.push_back(group);
        }
        reader_->set_batch_size(rows_a_step(table));
        PARQUET_ASSIGN_OR_THROW(batches, reader_->GetRecordBatchReader(groups, columns_in(*reader_, table)));
    });
    for (BatchPointer batch;; visit(range ? rows_in(*batch, *range) : batch)) {
        with_context(file_, [&] { PARQUET_THROW_NOT_OK(batches->ReadNext(&batch)); });
        if (!batch) return;
    }
}

BatchPointer ParquetReader::read_group(const Table& table, int group) {
    BatchPointer batch;
    with_context(file_, [&] {
        PARQUET_ASSIGN_OR_THROW(const auto rows, reader_->ReadRowGroup(group, columns_in(*reader_, table)));
        PARQUET_ASSIGN_OR_THROW(batch, rows->CombineChunksToBatch(memory_pool()));
    });
    return batch;
}

Range bounds_of(const parquet::FileMetaData& metadata, int group, int column) {
    const auto bounds = std::dynamic_pointer_cast<parquet::Int64Statistics>(
        metadata.RowGroup(group)->ColumnChunk(column)->statistics());
    if (!bounds || !bounds->HasMinMax() || bounds->max() < 0) return all_positions;
    return {static_cast<Position>(bounds->min()), static_cast<Position>(bounds->max()) + 1};
}

void read_parquet(const os::File& file, const Table& table, std::optional<Range> range, const RowVisitor& visit) {
    ParquetReader(file).read(table, range, [&](const BatchPointer& batch) { visit_rows(*batch, visit); });
}

}  // namespace chainkeep
