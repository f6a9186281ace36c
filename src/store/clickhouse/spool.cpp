#include "store/clickhouse/spool.hpp"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>

#include "codec/number.hpp"
#include "store/arrow.hpp"
#include "store/linux.hpp"

namespace chainkeep::clickhouse {
namespace {

/// ClickHouse reads a UInt256 or an Int256 from 32 bytes, the least significant first.
std::shared_ptr<arrow::Array> to_wide_integers(const Cells& decimals, const arrow::ArrayData& text) {
    std::string bytes(32 * text.length, '\0');
    for (int64_t row = 0; row < text.length; ++row) {
        const std::string_view decimal = decimals.text(row);
        if (decimal.empty()) continue;
        const Uint256 bits = decimal.starts_with('-') ? Uint256::from_decimal(decimal.substr(1)).negated()
                                                      : Uint256::from_decimal(decimal);
        std::ranges::reverse_copy(bits.big_endian, &bytes[32 * row]);
    }
    return arrow::MakeArray(arrow::ArrayData::Make(arrow::fixed_size_binary(32), text.length,
                                                   {text.buffers[0], arrow::Buffer::FromString(std::move(bytes))}));
}

}  // namespace

struct Spool::State {
    const Table& table;
    const Schema& schema;
    os::File file = os::File::temporary();
    std::shared_ptr<arrow::ipc::RecordBatchWriter> writer;
};

Spool::Spool(const Table& table, const Schema& schema) : state_(std::make_unique<State>(table, schema)) {}

Spool::~Spool() = default;

void Spool::add(const Rows& rows) {
    auto batch = to_arrow(rows, arrow_schema(*rows.table));
    for (int i = 0; i < batch->num_columns(); ++i) {
        if (batch->column(i)->null_count() > 0) columns_with_nulls_.insert(rows.table->columns[i].name);
        if (!state_->schema.is_integer(rows.table->columns[i])) continue;
        const auto integers = to_wide_integers(rows.columns[i], *batch->column_data(i));
        batch = value_of(batch->SetColumn(i, batch->schema()->field(i)->WithType(integers->type()), integers));
    }
    if (!state_->writer) {
        arrow::ipc::IpcWriteOptions options;
        options.memory_pool = memory_pool();
        options.use_threads = false;
        options.codec = value_of(arrow::util::Codec::Create(arrow::Compression::ZSTD, 1));
        state_->writer = value_of(arrow::ipc::MakeStreamWriter(
            value_of(arrow::io::FileOutputStream::Open(state_->file.duplicate())), batch->schema(), options));
    }
    const arrow::Status written = state_->writer->WriteRecordBatch(*batch);
    if (!written.ok()) throw Error("cannot write to {}: {}", state_->file.path(), cause_of(written));
}

void Spool::insert(Client& client, uint64_t attempt) {
    if (state_->writer) check(std::exchange(state_->writer, nullptr)->Close());
    const os::File& file = state_->file;
    // The attempt is no part of the stream: the column's default takes it from a setting of the insert.
    client.insert(
        fmt::format("INSERT INTO {} ({}) FORMAT ArrowStream", state_->schema.data(state_->table.name),
                    column_list(state_->table)),
        Upload{file.size(), [&file](uint64_t offset, std::span<char> buffer) { return file.read_at(offset, buffer); }},
        {{"log_comment", std::to_string(attempt)},
         {"max_execution_time", std::to_string(attempt_seconds)},
         {"max_partitions_per_insert_block", "0"}});
}

}  // namespace chainkeep::clickhouse
