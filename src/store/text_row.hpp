#pragma once

#include <ranges>

#include "codec/number.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// A row that a database sent as text: numbers in decimal, booleans as 0 or 1, and timestamps in seconds.
class TextRow : public StoredRow {
  public:
    explicit TextRow(const Table& table) : cells(table.columns.size()), table_(table) {}

    bool is_null(std::string_view column) const override { return !cells[table_.index_of(column)]; }
    uint64_t number(std::string_view column) const override { return parse_uint64(text(column)); }
    std::string_view text(std::string_view column) const override {
        return cells[table_.index_of(column)].value_or("");
    }

    /// A list is in brackets or braces.
    std::vector<uint64_t> numbers(std::string_view column) const override {
        std::vector<uint64_t> items;
        const std::string_view list = text(column);
        for (const auto& item : std::views::split(list.substr(1, list.size() - 2), ','))
            items.push_back(parse_uint64(std::string_view(item)));
        return items;
    }

    /// In the order of the table's columns.
    std::vector<std::optional<std::string_view>> cells;

  private:
    const Table& table_;
};

}  // namespace chainkeep
