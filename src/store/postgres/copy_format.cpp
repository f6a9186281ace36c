#include "store/postgres/copy_format.hpp"

#include <bit>
#include <utility>

#include "base/error.hpp"
#include "codec/number.hpp"

namespace chainkeep::postgres {
namespace {

constexpr int32_t bigint_oid = 20;
constexpr int32_t text_oid = 25;
/// PostgreSQL counts from 2000-01-01.
constexpr int64_t epoch_ms = 946'684'800'000;

template <class Integer>
void put(std::string& out, Integer value) {
    value = std::byteswap(value);
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_field(std::string& out, auto value) {
    put<int32_t>(out, sizeof value);
    put(out, value);
}

void put_text(std::string& out, std::string_view text) {
    put(out, static_cast<int32_t>(text.size()));
    out += text;
}

void put_bigint(std::string& out, uint64_t value, const Column& column) {
    if (!std::in_range<int64_t>(value)) throw Error("{} is too large for the bigint column {}", value, column.name);
    put_field(out, value);
}

/// A numeric is its digits in base 10,000, after their count, the weight of the first, a sign and a scale.
void put_numeric(std::string& out, std::string_view decimal) {
    constexpr uint16_t negative = 0x4000;
    const bool has_minus = decimal.starts_with('-');
    if (has_minus) decimal.remove_prefix(1);
    const auto count = static_cast<int16_t>((decimal.size() + 3) / 4);
    put<int32_t>(out, 8 + 2 * count);
    put(out, count);
    put(out, static_cast<int16_t>(count - 1));
    put<uint16_t>(out, has_minus ? negative : 0);
    put<uint16_t>(out, 0);
    for (size_t size = (decimal.size() - 1) % 4 + 1; !decimal.empty(); size = 4) {
        put(out, static_cast<int16_t>(parse_uint64(decimal.substr(0, size))));
        decimal.remove_prefix(size);
    }
}

void put_list(std::string& out, const Column& column, const Cells& cells, size_t row) {
    const int32_t first = cells.list_offsets[row];
    const int32_t count = cells.list_offsets[row + 1] - first;
    const bool numbers = column.type == Type::uint64_list;
    std::string array;
    // One dimension, no NULLs, the items' type, and the dimension's size and lower bound.
    for (const int32_t word : {1, 0, numbers ? bigint_oid : text_oid, count, 1}) put(array, word);
    for (int32_t i = first; i < first + count; ++i)
        numbers ? put_bigint(array, cells.number<uint64_t>(i), column) : put_text(array, cells.text(i));
    put_text(out, array);
}

void put_cell(std::string& out, const Column& column, const Cells& cells, size_t row) {
    if (column.nullable && cells.present[row] == 0) return put<int32_t>(out, -1);
    switch (column.type) {
        case Type::boolean: return put_field(out, cells.number<uint8_t>(row));
        case Type::uint32: return put_field(out, int64_t{cells.number<uint32_t>(row)});
        case Type::uint64: return put_bigint(out, cells.number<uint64_t>(row), column);
        case Type::unbounded: return put_numeric(out, std::to_string(cells.number<uint64_t>(row)));
        case Type::int256:
        case Type::uint256: return put_numeric(out, cells.text(row));
        case Type::int64:
        case Type::float64: return put_field(out, cells.number<uint64_t>(row));
        case Type::timestamp: return put_field(out, (cells.number<int64_t>(row) - epoch_ms) * 1000);
        case Type::text:
        case Type::document:
        case Type::hex:
        case Type::bytes: return put_text(out, cells.text(row));
        case Type::uint64_list:
        case Type::hex_list: return put_list(out, column, cells, row);
    }
}

}  // namespace

std::string to_copy_tuples(const Rows& rows) {
    const std::vector<Column>& columns = rows.table->columns;
    std::string out;
    out.reserve(rows.size_bytes() + 16 * rows.count * columns.size());
    for (size_t row = 0; row < rows.count; ++row) {
        put(out, static_cast<int16_t>(columns.size()));
        for (size_t i = 0; i < columns.size(); ++i) put_cell(out, columns[i], rows.columns[i], row);
    }
    return out;
}

}  // namespace chainkeep::postgres
