#include "store/arrow.hpp"

#include <cstring>
#include <system_error>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/bitmap_builders.h>
#include <arrow/util/io_util.h>

#include "store/search.hpp"

namespace chainkeep {
namespace {

using BufferPointer = std::shared_ptr<arrow::Buffer>;
using TypePointer = std::shared_ptr<arrow::DataType>;

TypePointer arrow_type(Type type) {
    const auto list_of = [](const TypePointer& item) { return arrow::list(arrow::field("element", item, false)); };
    switch (type) {
        case Type::boolean: return arrow::boolean();
        case Type::uint32: return arrow::uint32();
        case Type::uint64:
        case Type::unbounded: return arrow::uint64();
        case Type::int64: return arrow::int64();
        case Type::float64: return arrow::float64();
        // Parquet has no coarser unit.
        case Type::timestamp: return arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
        case Type::uint256:
        case Type::int256:
        case Type::text:
        case Type::document:
        case Type::hex:
        case Type::bytes: return arrow::utf8();
        case Type::uint64_list: return list_of(arrow::uint64());
        case Type::hex_list: return list_of(arrow::utf8());
    }
    std::unreachable();
}

BufferPointer view_of(const auto& values) {
    return arrow::Buffer::Wrap(values.data(), values.size());
}

BufferPointer to_bits(ByteView bytes) {
    return value_of(arrow::internal::BytesToBits(bytes));
}

std::shared_ptr<arrow::ArrayData> to_array(const Cells& cells, const TypePointer& type, int64_t length,
                                           const BufferPointer& validity) {
    switch (type->id()) {
        case arrow::Type::LIST: {
            auto items = to_array(cells, type->field(0)->type(), cells.list_offsets.back(), nullptr);
            return arrow::ArrayData::Make(type, length, {validity, view_of(cells.list_offsets)}, {std::move(items)});
        }
        case arrow::Type::STRING:
            return arrow::ArrayData::Make(type, length, {validity, view_of(cells.text_offsets), view_of(cells.values)});
        case arrow::Type::BOOL:
            return arrow::ArrayData::Make(type, length, {validity, to_bits(as_bytes(cells.values))});
        default: return arrow::ArrayData::Make(type, length, {validity, view_of(cells.values)});
    }
}

class ArrowRow : public StoredRow {
  public:
    explicit ArrowRow(const arrow::RecordBatch& batch)
        : names_(batch.schema()->field_names()), arrays_(batch.columns()) {}

    bool is_null(std::string_view column) const override { return array(column).IsNull(index); }

    uint64_t number(std::string_view column) const override {
        const arrow::Array& values = array(column);
        switch (values.type_id()) {
            case arrow::Type::BOOL: return static_cast<const arrow::BooleanArray&>(values).Value(index) ? 1 : 0;
            case arrow::Type::UINT32: return static_cast<const arrow::UInt32Array&>(values).Value(index);
            case arrow::Type::UINT64: return static_cast<const arrow::UInt64Array&>(values).Value(index);
            case arrow::Type::TIMESTAMP: return static_cast<const arrow::TimestampArray&>(values).Value(index) / 1000;
            default: throw Error("column {} does not hold numbers", column);
        }
    }

    std::string_view text(std::string_view column) const override {
        const arrow::Array& values = array(column);
        if (values.type_id() != arrow::Type::STRING) throw Error("column {} does not hold text", column);
        return static_cast<const arrow::StringArray&>(values).GetView(index);
    }

    std::vector<uint64_t> numbers(std::string_view column) const override {
        const auto items = dynamic_cast<const arrow::ListArray&>(array(column)).value_slice(index);
        const uint64_t* first = dynamic_cast<const arrow::UInt64Array&>(*items).raw_values();
        return {first, first + items->length()};
    }

    std::vector<std::string_view> texts(std::string_view column) const override {
        const auto& lists = dynamic_cast<const arrow::ListArray&>(array(column));
        const auto& all = dynamic_cast<const arrow::StringArray&>(*lists.values());
        std::vector<std::string_view> items(lists.value_length(index));
        for (size_t i = 0; i < items.size(); ++i)
            items[i] = all.GetView(lists.value_offset(index) + static_cast<int64_t>(i));
        return items;
    }

    int64_t signed_number(std::string_view column) const override {
        return dynamic_cast<const arrow::Int64Array&>(array(column)).Value(index);
    }

    double real_number(std::string_view column) const override {
        return dynamic_cast<const arrow::DoubleArray&>(array(column)).Value(index);
    }

    int64_t index = 0;

  private:
    const arrow::Array& array(std::string_view column) const {
        // Callers mostly ask in the order of the columns, so the search starts where the last one ended.
        for (size_t tried = 0; tried < names_.size(); ++tried, last_ = last_ + 1 == names_.size() ? 0 : last_ + 1) {
            if (names_[last_] == column) return *arrays_[last_];
        }
        throw Error("column {} is missing", column);
    }

    std::vector<std::string> names_;
    arrow::ArrayVector arrays_;
    mutable size_t last_ = 0;
};

}  // namespace

std::string cause_of(const arrow::Status& status) {
    const int code = arrow::internal::ErrnoFromStatus(status);
    return code != 0 ? std::generic_category().message(code) : status.message();
}

void check(const arrow::Status& status) {
    if (!status.ok()) throw Error("{}", cause_of(status));
}

std::shared_ptr<arrow::Schema> arrow_schema(const Table& table) {
    arrow::FieldVector fields;
    for (const Column& column : table.columns)
        fields.push_back(arrow::field(column.name, arrow_type(column.type), column.nullable));
    return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::RecordBatch> to_arrow(const Rows& rows, const std::shared_ptr<arrow::Schema>& schema) {
    const auto length = static_cast<int64_t>(rows.count);
    arrow::ArrayDataVector arrays;
    for (const Cells& cells : rows.columns) {
        const auto& field = schema->field(static_cast<int>(arrays.size()));
        arrays.push_back(to_array(cells, field->type(), length, field->nullable() ? to_bits(cells.present) : nullptr));
    }
    return arrow::RecordBatch::Make(schema, length, std::move(arrays));
}

void visit_rows(const arrow::RecordBatch& batch, const RowVisitor& visit) {
    for (ArrowRow row(batch); row.index < batch.num_rows(); ++row.index) visit(row);
}

void visit_row(const arrow::RecordBatch& batch, int64_t index, const RowVisitor& visit) {
    ArrowRow row(batch);
    row.index = index;
    visit(row);
}

std::string to_arrow_stream(const Rows& rows) {
    const auto schema = arrow_schema(*rows.table);
    const auto sink = value_of(arrow::io::BufferOutputStream::Create(0, memory_pool()));
    const auto writer = value_of(arrow::ipc::MakeStreamWriter(sink, schema));
    check(writer->WriteRecordBatch(*to_arrow(rows, schema)));
    check(writer->Close());
    return value_of(sink->Finish())->ToString();
}

}  // namespace chainkeep
