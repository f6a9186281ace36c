#pragma once

#include <charconv>
#include <ranges>

#include "base/error.hpp"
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

    int64_t signed_number(std::string_view column) const override { return parse<int64_t>(column); }
    double real_number(std::string_view column) const override { return parse<double>(column); }

    /// A list is in brackets or braces, and its items, which are numbers or hex, may be in quotes.
    std::vector<std::string_view> texts(std::string_view column) const override {
        std::vector<std::string_view> items;
        const std::string_view list = text(column);
        for (const auto& piece : std::views::split(list.substr(1, list.size() - 2), ',')) {
            const std::string_view item(piece);
            items.push_back(item.starts_with('\'') ? item.substr(1, item.size() - 2) : item);
        }
        return items;
    }

    std::vector<uint64_t> numbers(std::string_view column) const override {
        return texts(column) | std::views::transform(parse_uint64) | std::ranges::to<std::vector>();
    }

    /// In the order of the table's columns.
    std::vector<std::optional<std::string_view>> cells;

  private:
    template <class Number>
    Number parse(std::string_view column) const {
        Number value{};
        const std::string_view digits = text(column);
        if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc{})
            throw BadData("column {} holds no number", column);
        return value;
    }

    const Table& table_;
};

}  // namespace chainkeep
