#include "api/query/filters.hpp"

#include <fmt/ranges.h>

#include "api/query/row_json.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

constexpr std::string_view prefix = "where.";

/// Of tables and streams together, so that a filter has one name in both.
constexpr std::array parameter_names{"schema", "table",  "start",  "end",      "limit",
                                     "order",  "cursor", "format", "finalized"};

/// The values from -2^bits, or from 0, up to 2^bits - 1.
struct IntegerType {
    size_t bits;
    bool is_signed;

    bool holds(const Uint256& magnitude, bool is_negative) const {
        if (bits == 256) return !is_negative;
        Uint256 bound;
        bound.big_endian.at(31 - bits / 8) = static_cast<uint8_t>(1U << (bits % 8));
        return is_negative ? is_signed && magnitude <= bound : magnitude < bound;
    }
};

/// In decimal, with no leading zero, as the stores compare it.
std::string parse_integer(std::string_view name, std::string_view text, IntegerType type) {
    const std::string digits = to_lower(text.substr(text.starts_with('-') ? 1 : 0));
    std::optional<Uint256> magnitude;
    try {
        magnitude =
            digits.starts_with("0x") && digits.size() > 2 ? Uint256::from_hex(digits) : Uint256::from_decimal(digits);
    } catch (const BadData&) {
        magnitude.reset();
    }
    const bool is_negative = text.starts_with('-') && magnitude != Uint256();
    if (!magnitude || !type.holds(*magnitude, is_negative))
        throw Refusal(400, "bad_request", "{}: '{}' is not a whole number from {} to 2^{}-1", name, excerpt(text),
                      type.is_signed ? fmt::format("-2^{}", type.bits) : "0", type.bits);
    return (is_negative ? "-" : "") + magnitude->to_decimal();
}

std::string parse_boolean(std::string_view name, std::string_view text) {
    const std::string word = to_lower(text);
    if (word != "true" && word != "false")
        throw Refusal(400, "bad_request", "{}: '{}' is not true or false", name, excerpt(text));
    return word == "true" ? "1" : "0";
}

/// The bytes in a value. One of another size, such as an address for a topic, would match nothing without a word.
size_t hex_size(const Table& table, const Column& column) {
    if (!is_event_argument(table, column)) return column.name.ends_with("address") ? sizeof(Address) : sizeof(Hash);
    // Its meaning ends with its type in the ABI.
    const auto is_of = [&](std::string_view type) { return column.meaning.ends_with(fmt::format("`{}`.", type)); };
    if (is_of("address")) return sizeof(Address);
    if (is_of("function")) return sizeof(Address) + 4;
    for (size_t size = 1; size < sizeof(Hash); ++size) {
        if (is_of(fmt::format("bytes{}", size))) return size;
    }
    return sizeof(Hash);
}

std::string parse_value(const Table& table, const Column& column, std::string_view name, std::string_view text) {
    switch (column.type) {
        case Type::boolean: return parse_boolean(name, text);
        case Type::uint32: return parse_integer(name, text, {32, false});
        case Type::uint64: return parse_integer(name, text, {63, false});
        case Type::unbounded: return parse_integer(name, text, {64, false});
        case Type::int64: return parse_integer(name, text, {63, true});
        case Type::uint256: return parse_integer(name, text, {256, false});
        case Type::int256: return parse_integer(name, text, {255, true});
        case Type::hex: return parse_hex(name, text, hex_size(table, column));
        default: throw Refusal(400, "bad_request", "{}: a column of {} has no filter", name, name_of(column.type));
    }
}

const Column& column_of_filter(const Table& table, std::string_view name) {
    for (const std::string& column : table.lookups) {
        if (name == filter_name(column) || name == std::string(prefix) + column)
            return table.columns[table.index_of(column)];
    }
    throw Refusal(400, "bad_request", "{}: it is no parameter here, and no indexed column; the filters of {} are: {}",
                  excerpt(name), table.name, filter_names(table));
}

}  // namespace

std::string filter_name(std::string_view column) {
    return fmt::format("{}{}", std::ranges::contains(parameter_names, column) ? prefix : "", column);
}

std::string filter_names(const Table& table) {
    if (table.lookups.empty()) return "none";
    return fmt::to_string(fmt::join(table.lookups | std::views::transform(filter_name), ", "));
}

std::vector<Match> matches_of(const Table& table, const Arguments& arguments) {
    std::vector<Match> matches;
    for (const auto& [name, text] : arguments.filters) {
        const Column& column = column_of_filter(table, name);
        Match match{{column.name}};
        if (std::ranges::contains(matches, match.columns, &Match::columns))
            throw Refusal(400, "bad_request", "{} is given twice", column.name);
        for (const std::string_view item : parse_list(name, text))
            match.values.push_back(parse_value(table, column, name, item));
        matches.push_back(std::move(match));
    }
    return matches;
}

}  // namespace chainkeep::api
