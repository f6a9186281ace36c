#include "table/table.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace chainkeep {

std::string_view name_of(Layer layer) {
    return layer == Layer::consensus ? "consensus" : "execution";
}

std::string_view unit_of(Layer layer) {
    return layer == Layer::consensus ? "slot" : "block";
}

std::string describe(Layer layer, Range range) {
    if (range.size() == 1) return fmt::format("{} {}", unit_of(layer), range.begin);
    return fmt::format("{}s {} to {}", unit_of(layer), range.begin, range.end - 1);
}

std::string_view name_of(Type type) {
    switch (type) {
        case Type::boolean: return "boolean";
        case Type::uint32: return "uint32";
        case Type::uint64: return "uint64";
        case Type::unbounded: return "uint64*";
        case Type::int64: return "int64";
        case Type::uint256: return "uint256";
        case Type::int256: return "int256";
        case Type::float64: return "float64";
        case Type::timestamp: return "timestamp";
        case Type::text:
        case Type::document: return "text";
        case Type::hex:
        case Type::bytes: return "hex";
        case Type::uint64_list: return "uint64[]";
        case Type::hex_list: return "hex[]";
    }
    std::unreachable();
}

bool is_text(Type type) {
    return std::ranges::contains(
        std::array{Type::uint256, Type::int256, Type::text, Type::document, Type::hex, Type::bytes}, type);
}

size_t Table::index_of(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &Column::name);
    if (found == columns.end()) throw Error("table {} has no column {}", name, column);
    return found - columns.begin();
}

Table Table::select(std::initializer_list<std::string_view> names) const {
    Table selection = *this;
    std::erase_if(selection.columns, [&](const Column& column) { return !std::ranges::contains(key, column.name); });
    for (const std::string_view column : names) {
        if (!std::ranges::contains(key, column)) selection.columns.push_back(columns[index_of(column)]);
    }
    return selection;
}

}  // namespace chainkeep
