#include "table/rows.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "codec/hex.hpp"

namespace chainkeep {
namespace {

int32_t to_offset(size_t size) {
    if (size > std::numeric_limits<int32_t>::max()) throw Error("a column grew past 2 GB before it could be stored");
    return static_cast<int32_t>(size);
}

void add_cell(Cells& cells, const Column& column, const StoredRow& row) {
    const std::string& name = column.name;
    const bool present = !column.nullable || !row.is_null(name);
    if (column.nullable) cells.present.push_back(present ? 1 : 0);
    const auto number = [&] { return present ? row.number(name) : 0; };
    const auto add_list = [&](const auto& items, auto add) {
        for (const auto& item : items) add(item);
        cells.end_list(items.size());
    };
    switch (column.type) {
        case Type::boolean: return cells.add_number(static_cast<uint8_t>(number()));
        case Type::uint32: return cells.add_number(static_cast<uint32_t>(number()));
        case Type::uint64:
        case Type::unbounded: return cells.add_number(number());
        case Type::timestamp: return cells.add_number(number() * 1000);
        case Type::int64: return cells.add_number(present ? row.signed_number(name) : 0);
        case Type::float64: return cells.add_number(present ? row.real_number(name) : 0);
        case Type::uint64_list: return add_list(row.numbers(name), [&](uint64_t item) { cells.add_number(item); });
        case Type::hex_list: return add_list(row.texts(name), [&](std::string_view item) { cells.add_text(item); });
        default: return cells.add_text(present ? row.text(name) : "");
    }
}

}  // namespace

void Cells::add_text(std::string_view text) {
    values += text;
    end_text();
}

void Cells::add_hex(ByteView bytes) {
    append_hex(values, bytes);
    end_text();
}

void Cells::end_text() {
    text_offsets.push_back(to_offset(values.size()));
}

void Cells::end_list(size_t size) {
    list_offsets.push_back(to_offset(list_offsets.back() + size));
}

size_t Rows::size_bytes() const {
    size_t total = 0;
    for (const Cells& cells : columns) total += cells.values.size();
    return total;
}

void Rows::append(const StoredRow& row) {
    for (size_t i = 0; i < columns.size(); ++i) add_cell(columns[i], table->columns[i], row);
    ++count;
}

void Rows::clear() {
    count = 0;
    for (Cells& cells : columns) {
        cells.values.clear();
        cells.text_offsets.resize(1);
        cells.list_offsets.resize(1);
        cells.present.clear();
    }
}

Rows& Batch::rows_of(const Table& table) {
    if (last_ != nullptr && last_->table == &table) return *last_;
    const auto found = std::ranges::find(tables_, &table, &Rows::table);
    last_ = found != tables_.end() ? &*found : &tables_.emplace_back(table);
    return *last_;
}

void Batch::pass_on(Rows& rows) {
    if (rows.count > 0) sink_(rows);
    rows.clear();
}

void Batch::flush() {
    for (Rows& rows : tables_) pass_on(rows);
}

Hash StoredRow::hash(std::string_view column) const {
    return from_hex(text(column));
}

}  // namespace chainkeep
