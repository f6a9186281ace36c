#include "api/query/row_json.hpp"

#include <algorithm>

#include "base/time.hpp"

namespace chainkeep::api {

bool is_event_argument(const Table& table, const Column& column) {
    // They follow the columns that all event tables share.
    return table.name.contains("_evt_") && table.index_of(column.name) > table.index_of("verified");
}

bool is_quoted_integer(const Table& table, const Column& column) {
    if (column.type != Type::uint64)
        return column.type == Type::unbounded || column.type == Type::int64 || column.type == Type::uint256 ||
               column.type == Type::int256;
    if (is_event_argument(table, column)) return true;
    const std::string_view last_word = std::string_view(column.name).substr(column.name.rfind('_') + 1);
    constexpr std::array small{"slot", "block", "number", "index", "count", "position", "part", "depth", "epoch"};
    return !std::ranges::contains(small, last_word) && column.name != "change_id" && column.name != "reorg_id";
}

JsonText cell_json(const Table& table, const Column& column, const Cells& cells, size_t row) {
    if (column.nullable && cells.present[row] == 0) return {"null"};
    const auto integer = [&](auto value) -> JsonText {
        return {is_quoted_integer(table, column) ? fmt::format(R"("{}")", value) : to_json(value)};
    };
    const auto list = [&](auto item_at) -> JsonText {
        return {to_json(std::views::iota(cells.list_offsets[row], cells.list_offsets[row + 1]) |
                        std::views::transform(item_at))};
    };
    switch (column.type) {
        case Type::boolean: return {to_json(cells.number<uint8_t>(row) != 0)};
        case Type::uint32: return integer(cells.number<uint32_t>(row));
        case Type::uint64:
        case Type::unbounded: return integer(cells.number<uint64_t>(row));
        case Type::int64: return integer(cells.number<int64_t>(row));
        case Type::float64: return {to_json(cells.number<double>(row))};
        case Type::timestamp: return {to_json(to_iso({cells.number<int64_t>(row) / 1000}))};
        case Type::uint64_list: return list([&](size_t item) { return cells.number<uint64_t>(item); });
        case Type::hex_list: return list([&](size_t item) { return cells.text(item); });
        default: return {to_json(cells.text(row))};
    }
}

JsonObject row_json(const Rows& rows, size_t row) {
    JsonObject json;
    for (const auto& [column, cells] : std::views::zip(rows.table->columns, rows.columns))
        json.add(column.name, cell_json(*rows.table, column, cells, row));
    return json;
}

std::vector<JsonObject> rows_json(const Rows& rows) {
    std::vector<JsonObject> all;
    all.reserve(rows.count);
    for (size_t row = 0; row < rows.count; ++row) all.push_back(row_json(rows, row));
    return all;
}

}  // namespace chainkeep::api
