#include "store/parquet/writer.hpp"

#include <algorithm>

#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "store/parquet/reader.hpp"

namespace chainkeep {
namespace {

constexpr int64_t write_buffer_bytes = 64 << 10;

/// More different values than a row group has in any one column of hashes or addresses.
constexpr int64_t most_distinct = Rows::full_bytes / 128;

/// Most bytes here are hex digits of hashes. A search for repeats in those finds little, so it is a quick one; their
/// entropy coding, which the fast levels leave out, halves them.
std::shared_ptr<arrow::util::CodecOptions> zstd_for_hex() {
    auto options = std::make_shared<arrow::util::ZstdCodecOptions>();
    options->compression_level = -4;
    options->compression_context_params = {
        {ZSTD_c_minMatch, 7}, {ZSTD_c_hashLog, 14}, {ZSTD_c_literalCompressionMode, ZSTD_ps_enable}};
    return options;
}

std::shared_ptr<parquet::WriterProperties> writer_properties(const Table& table) {
    parquet::WriterProperties::Builder builder;
    builder.memory_pool(memory_pool())->compression(parquet::Compression::ZSTD)->codec_options(zstd_for_hex());
    // Hashes never repeat, so a dictionary costs more than it saves; zstd finds what does repeat.
    builder.disable_dictionary()
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
        ->enable_page_checksum();
    // The first version of a page is copied once more before it is compressed.
    builder.data_page_version(parquet::ParquetDataPageVersion::V2);
    builder.write_batch_size(rows_a_step(table));
    for (const Column& column : table.columns) {
        // The bounds of hashes and of decimal text would never let a reader skip anything.
        constexpr std::array unordered{Type::document, Type::bytes, Type::hex, Type::uint256, Type::int256};
        if (std::ranges::contains(unordered, column.type)) builder.disable_statistics(column.name);
        const bool is_looked_up = std::ranges::contains(table.lookups, column.name) ||
                                  std::ranges::contains(table.local_lookups, column.name);
        if (is_looked_up && column.type == Type::hex)
            builder.enable_bloom_filter(column.name, {.ndv = most_distinct, .fpp = 0.005});
    }
    return builder.build();
}

/// Runs Parquet's code, which throws as well as returns failures, and names the file in either.
auto with_context(const StagedFile& file, auto&& work) {
    try {
        return work();
    } catch (const parquet::ParquetStatusException& error) {
        throw Error("cannot write to {}: {}", file.path(), cause_of(error.status()));
    } catch (const std::exception& error) {
        throw Error("cannot write to {}: {}", file.path(), error.what());
    }
}

}  // namespace

struct ParquetWriter::State {
    const Table& table;
    StagedFile file;
    std::shared_ptr<arrow::Schema> schema = arrow_schema(table);
    std::shared_ptr<arrow::io::OutputStream> stream;
    std::unique_ptr<parquet::arrow::FileWriter> writer;
    arrow::RecordBatchVector pending;
    size_t pending_bytes = 0;

    void add(BatchPointer batch) {
        pending_bytes += arrow::util::TotalBufferSize(*batch);
        if (batch->num_rows() > 0) pending.push_back(std::move(batch));
        if (pending_bytes >= Rows::full_bytes) write_row_group();
    }

    void write_row_group() {
        pending_bytes = 0;
        if (pending.empty()) return;
        with_context(file, [&] {
            const auto group = value_of(arrow::Table::FromRecordBatches(std::exchange(pending, {})));
            check(writer->WriteTable(*group, group->num_rows()));
        });
    }
};

ParquetWriter::ParquetWriter(const Table& table, StagedFile file)
    : state_(std::make_unique<State>(table, std::move(file))) {
    State& state = *state_;
    const os::File created = os::File::create(state.file.path());
    with_context(state.file, [&] {
        state.stream = value_of(arrow::io::BufferedOutputStream::Create(
            write_buffer_bytes, memory_pool(), value_of(arrow::io::FileOutputStream::Open(created.duplicate()))));
        state.writer = value_of(
            parquet::arrow::FileWriter::Open(*state.schema, memory_pool(), state.stream, writer_properties(table)));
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

void ParquetWriter::copy(const BatchPointer& batch) {
    // An older file may have as required a column that can now be NULL.
    state_->add(arrow::RecordBatch::Make(state_->schema, batch->num_rows(), batch->column_data()));
}

StagedFile ParquetWriter::finish() {
    state_->write_row_group();
    // It is opened while Arrow still holds the file, so that the kernel forgets no failed write in between.
    const os::File written = os::File::open(state_->file.path());
    with_context(state_->file, [&] {
        check(state_->writer->Close());
        check(state_->stream->Close());
    });
    written.sync();
    return std::move(state_->file);
}

}  // namespace chainkeep
