#include "engine/run/row_digests.hpp"

namespace chainkeep {
namespace {

/// Appends a cell's bytes, so that no two different rows give the same.
void append_cell(std::string& out, const Column& column, const Cells& cells, size_t row) {
    if (column.nullable) out += static_cast<char>(cells.present[row]);
    const auto append_text = [&](size_t index) { out.append(cells.text(index)).push_back('\0'); };
    const auto append_numbers = [&](size_t first, size_t end, size_t width) {
        out.append(cells.values, first * width, (end - first) * width);
    };
    if (is_text(column.type)) return append_text(row);
    switch (column.type) {
        case Type::boolean: return append_numbers(row, row + 1, 1);
        case Type::uint32: return append_numbers(row, row + 1, 4);
        case Type::uint64_list: append_numbers(cells.list_offsets[row], cells.list_offsets[row + 1], 8); break;
        case Type::hex_list:
            for (int32_t item = cells.list_offsets[row]; item < cells.list_offsets[row + 1]; ++item) append_text(item);
            break;
        default: return append_numbers(row, row + 1, 8);
    }
    out += fmt::format("/{}/", cells.list_offsets[row + 1] - cells.list_offsets[row]);
}

}  // namespace

bool RowDigests::counts(const std::string& table, const Column& column) const {
    if (loader_.raw == nullptr || table != loader_.raw->name) return true;
    return column.type != Type::document && column.name != "retrieved_at";
}

void RowDigests::add(const Rows& rows) {
    const Table& table = *rows.table;
    if (&table == loader_.raw_parts) return;
    std::vector<size_t> counted;
    for (size_t i = 0; i < table.columns.size(); ++i) {
        if (counts(table.name, table.columns[i])) counted.push_back(i);
    }
    std::string bytes;
    for (size_t row = 0; row < rows.count; ++row) {
        bytes.clear();
        for (const size_t i : counted) append_cell(bytes, table.columns[i], rows.columns[i], row);
        // It has only to tell accidents apart.
        sums_[{table.name, rows.columns.front().number<Position>(row)}] += std::hash<std::string>()(bytes);
    }
}

void RowDigests::add_stored(TableReader& store, const Table& table, Range range) {
    Table read = table;
    std::erase_if(read.columns, [&](const Column& column) { return !counts(table.name, column); });
    Rows rows(read);
    store.scan(read, range, [&](const StoredRow& row) {
        rows.append(row);
        if (rows.count < 64) return;
        add(rows);
        rows.clear();
    });
    add(rows);
}

RangeSet RowDigests::differences(const Table& table, const RowDigests& other) const {
    RangeSet found;
    for (const auto& [one, another] : {std::pair(&sums_, &other.sums_), std::pair(&other.sums_, &sums_)}) {
        for (auto sum = one->lower_bound({table.name, 0}); sum != one->end() && sum->first.first == table.name; ++sum) {
            const auto match = another->find(sum->first);
            if (match == another->end() || match->second != sum->second)
                found.add({sum->first.second, sum->first.second + 1});
        }
    }
    return found;
}

}  // namespace chainkeep
