#include "table/csv.hpp"

#include <fmt/ranges.h>

#include "codec/json_writer.hpp"

namespace chainkeep {
namespace {

bool needs_guard(std::string_view text) {
    // A spreadsheet may trim spaces before it looks.
    const size_t first = text.find_first_not_of(' ');
    return first != std::string_view::npos && std::string_view("=+-@'\t\r\n").contains(text[first]);
}

void append_cell(Type type, const Cells& cells, size_t row, std::string& out) {
    const auto plain = [&](const auto& value) { fmt::format_to(std::back_inserter(out), "{}", value); };
    const auto list = [&](auto item_at) {
        append_csv_text(to_json(std::views::iota(cells.list_offsets[row], cells.list_offsets[row + 1]) |
                                std::views::transform(item_at)),
                        out);
    };
    switch (type) {
        case Type::boolean: return plain(cells.number<uint8_t>(row) != 0);
        case Type::uint32: return plain(cells.number<uint32_t>(row));
        case Type::uint64:
        case Type::unbounded: return plain(cells.number<uint64_t>(row));
        case Type::int64: return plain(cells.number<int64_t>(row));
        case Type::float64: return plain(cells.number<double>(row));
        case Type::timestamp: return plain(to_iso({cells.number<int64_t>(row) / 1000}));
        case Type::uint256:
        case Type::int256:
        case Type::hex:
        case Type::bytes: return plain(cells.text(row));
        case Type::text:
        case Type::document: return append_csv_text(cells.text(row), out);
        case Type::uint64_list: return list([&](size_t item) { return cells.number<uint64_t>(item); });
        case Type::hex_list: return list([&](size_t item) { return cells.text(item); });
    }
}

}  // namespace

void append_csv_text(std::string_view text, std::string& out) {
    out += needs_guard(text) ? "\"'" : "\"";
    for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
    out += '"';
}

std::string csv_header(const Table& table) {
    return fmt::format("{}\r\n", fmt::join(table.columns | std::views::transform(&Column::name), ","));
}

void append_csv(const Rows& rows, std::string& out) {
    for (size_t row = 0; row < rows.count; ++row) {
        for (const auto& [column, cells] : std::views::zip(rows.table->columns, rows.columns)) {
            if (&cells != &rows.columns.front()) out += ',';
            if (!column.nullable || cells.present[row] != 0) append_cell(column.type, cells, row, out);
        }
        out += "\r\n";
    }
}

}  // namespace chainkeep
