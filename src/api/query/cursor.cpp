#include "api/query/cursor.hpp"

#include <fmt/ranges.h>

#include "api/http/http_server.hpp"
#include "codec/hex.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

constexpr size_t fixed_parts = 5;

uint64_t number_in(std::string_view part) {
    const uint64_t number = parse_uint64(part);
    if (number >= no_end) throw BadData("too large");
    return number;
}

}  // namespace

std::string Cursor::encode(const Table& table) const {
    std::string text = fmt::format("{}\n{:d}\n{}\n{}\n{}", table.name, descending, last_change, settled_end, edge);
    for (const std::string& part : after) text += "\n" + part;
    return to_hex(as_bytes(text)).substr(2);
}

Cursor Cursor::decode(std::string_view text, const Table& table, bool descending) {
    try {
        Arena arena;
        const ByteView bytes = read_hex(std::string("0x").append(text), arena);
        const auto parts = as_text(bytes) | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
        if ((parts.size() != fixed_parts && parts.size() != fixed_parts + table.key.size()) || parts[0] != table.name ||
            parts[1] != (descending ? "1" : "0") || readable_text(bytes) != as_text(bytes))
            throw BadData("another list's");
        Cursor cursor{number_in(parts[2]),
                      number_in(parts[3]),
                      descending,
                      number_in(parts[4]),
                      {parts.begin() + fixed_parts, parts.end()}};
        for (auto [column, value] : std::views::zip(table.key, cursor.after)) {
            const Type type = table.columns[table.index_of(column)].type;
            // The tables with a time for a key have one row, and so no second page.
            if (type == Type::timestamp) throw BadData("no page ends there");
            if (!is_text(type)) value = std::to_string(number_in(value));
        }
        return cursor;
    } catch (const BadData&) {
        throw Refusal(400, "bad_request", "cursor: it is no next_cursor of this list in this order");
    }
}

}  // namespace chainkeep::api
