#include "store/parquet/file.hpp"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "store/arrow.hpp"

namespace chainkeep {
namespace {

using BatchPointer = std::shared_ptr<arrow::RecordBatch>;
using BatchVisitor = std::function<void(const BatchPointer&)>;

constexpr int64_t stream_buffer_bytes = 64 << 10;

/// Arrow's default pool keeps what it has freed, and memory would look as if it grew.
arrow::MemoryPool* pool() {
    return arrow::system_memory_pool();
}

/// How many rows to handle at a time, so that they come to about a page.
int64_t rows_a_step(const Table& table) {
    return std::ranges::contains(table.columns, Type::document, &Column::type) ? 2 : 512;
}

std::shared_ptr<parquet::WriterProperties> writer_properties(const Table& table) {
    parquet::WriterProperties::Builder builder;
    builder.memory_pool(pool())->compression(parquet::Compression::ZSTD)->compression_level(1);
    // Hashes never repeat, so a dictionary costs more than it saves; zstd finds what does repeat.
    builder.disable_dictionary()->disable_write_page_index()->enable_page_checksum();
    builder.write_batch_size(rows_a_step(table));
    for (const Column& column : table.columns) {
        // The bounds of hashes and of decimal text would never let a reader skip anything.
        constexpr std::array unordered{Type::document, Type::bytes, Type::hex, Type::uint256};
        if (std::ranges::contains(unordered, column.type)) builder.disable_statistics(column.name);
    }
    return builder.build();
}

/// Runs Parquet's code, which throws as well as returns failures, and names the file in either.
auto with_context(std::string_view action, const os::File& file, auto&& work) {
    try {
        return work();
    } catch (const parquet::ParquetStatusException& error) {
        throw Error("cannot {} {}: {}", action, file.path(), cause_of(error.status()));
    } catch (const std::exception& error) {
        throw Error("cannot {} {}: {}", action, file.path(), error.what());
    }
}

std::vector<int> row_groups_in(const parquet::FileMetaData& metadata, std::optional<Range> range) {
    std::vector<int> groups;
    for (int i = 0; i < metadata.num_row_groups(); ++i) {
        const auto bounds =
            std::dynamic_pointer_cast<parquet::Int64Statistics>(metadata.RowGroup(i)->ColumnChunk(0)->statistics());
        const bool outside =
            range && bounds && bounds->HasMinMax() &&
            !range->overlaps({static_cast<Position>(bounds->min()), static_cast<Position>(bounds->max()) + 1});
        if (!outside) groups.push_back(i);
    }
    return groups;
}

/// No column has more than one leaf, so a field's index is also its leaf's.
std::vector<int> columns_in(parquet::arrow::FileReader& reader, const Table& table) {
    std::shared_ptr<arrow::Schema> schema;
    check(reader.GetSchema(&schema));
    std::vector<int> columns;
    for (const Column& column : table.columns) {
        columns.push_back(schema->GetFieldIndex(column.name));
        if (columns.back() < 0) throw Error("it has no column {}", column.name);
    }
    return columns;
}

std::unique_ptr<parquet::arrow::FileReader> open_reader(const os::File& file, const Table& table) {
    parquet::ReaderProperties properties(pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(stream_buffer_bytes);
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(rows_a_step(table));

    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(value_of(arrow::io::ReadableFile::Open(file.duplicate(), pool())), properties));
    return value_of(builder.memory_pool(pool())->properties(arrow_properties)->Build());
}

BatchPointer rows_in(const arrow::RecordBatch& batch, Range range) {
    const std::span positions(batch.column_data(0)->GetValues<Position>(1), batch.num_rows());
    const auto begin = std::ranges::lower_bound(positions, range.begin);
    return batch.Slice(begin - positions.begin(), std::ranges::lower_bound(positions, range.end) - begin);
}

void read_batches(const os::File& file, const Table& table, std::optional<Range> range, const BatchVisitor& visit) {
    const auto reader = with_context("read", file, [&] { return open_reader(file, table); });
    const auto batches = with_context("read", file, [&] {
        return value_of(reader->GetRecordBatchReader(row_groups_in(*reader->parquet_reader()->metadata(), range),
                                                     columns_in(*reader, table)));
    });
    while (const auto batch = with_context("read", file, [&] { return value_of(batches->Next()); })) {
        visit(range ? rows_in(*batch, *range) : batch);
    }
}

}  // namespace

struct ParquetWriter::State {
    const Table& table;
    os::File file;
    std::shared_ptr<arrow::Schema> schema = arrow_schema(table);
    std::shared_ptr<arrow::io::OutputStream> stream;
    std::unique_ptr<parquet::arrow::FileWriter> writer;
    int64_t rows = 0;
    arrow::RecordBatchVector pending;
    size_t pending_bytes = 0;

    void add(BatchPointer batch) {
        rows += batch->num_rows();
        pending_bytes += arrow::util::TotalBufferSize(*batch);
        if (batch->num_rows() > 0) pending.push_back(std::move(batch));
        if (pending_bytes >= Rows::full_bytes) write_row_group();
    }

    void write_row_group() {
        pending_bytes = 0;
        if (pending.empty()) return;
        with_context("write to", file, [&] {
            const auto group = value_of(arrow::Table::FromRecordBatches(std::exchange(pending, {})));
            check(writer->WriteTable(*group, group->num_rows()));
        });
    }
};

ParquetWriter::ParquetWriter(const Table& table, const std::string& folder)
    : state_(std::make_unique<State>(table, os::File::unnamed(folder))) {
    State& state = *state_;
    with_context("write to", state.file, [&] {
        state.stream = value_of(arrow::io::BufferedOutputStream::Create(
            stream_buffer_bytes, pool(), value_of(arrow::io::FileOutputStream::Open(state.file.duplicate()))));
        state.writer =
            value_of(parquet::arrow::FileWriter::Open(*state.schema, pool(), state.stream, writer_properties(table)));
    });
}

/// Arrow would close a dropped file itself, and print to stderr if the disk is full.
ParquetWriter::~ParquetWriter() {
    if (state_->writer) (void)state_->writer->Close();
    if (state_->stream) (void)state_->stream->Abort();
}

void ParquetWriter::write(const Rows& rows) {
    state_->add(to_arrow(rows, state_->schema));
    state_->write_row_group();
}

void ParquetWriter::copy(const os::File& source, Range range) {
    read_batches(source, state_->table, range, [&](const BatchPointer& batch) { state_->add(batch); });
}

bool ParquetWriter::empty() const {
    return state_->rows == 0;
}

os::File ParquetWriter::finish() {
    state_->write_row_group();
    with_context("write to", state_->file, [&] {
        check(state_->writer->Close());
        check(state_->stream->Close());
    });
    state_->file.sync();
    return std::move(state_->file);
}

void read_parquet(const os::File& file, const Table& table, std::optional<Range> range, const RowVisitor& visit) {
    read_batches(file, table, range, [&](const BatchPointer& batch) { visit_rows(*batch, visit); });
}

}  // namespace chainkeep
