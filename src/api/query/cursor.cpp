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

std::vector<std::string> split(std::string_view text, char separator) {
    return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

/// The second line: the order, and after it the members that version 0.1 did not have.
void read_walk(std::string_view line, Cursor& cursor) {
    const auto words = split(line, ' ');
    if (words.empty() || words[0] != (cursor.descending ? "1" : "0")) throw BadData("another order's");
    if (words.size() == 1) return;
    if (words.size() != 5 && words.size() != 6) throw BadData("no cursor");
    cursor.listing = words[1];
    cursor.resumes = number_in(words[2]) != 0;
    cursor.origin = number_in(words[3]);
    cursor.changed_at = number_in(words[4]);
    if (words.size() == 6) cursor.outdated_from = number_in(words[5]);
}

}  // namespace

std::string Cursor::encode(const Table& table) const {
    std::string text =
        fmt::format("{}\n{:d} {} {:d} {} {}", table.name, descending, listing, resumes, origin, changed_at);
    if (outdated_from) text += fmt::format(" {}", *outdated_from);
    text += fmt::format("\n{}\n{}\n{}", last_change, settled_end, edge);
    for (const std::string& part : after) text += "\n" + part;
    return to_hex(as_bytes(text)).substr(2);
}

Cursor Cursor::decode(std::string_view text, const Table& table, bool descending) {
    try {
        Arena arena;
        const ByteView bytes = read_hex(std::string("0x").append(text), arena);
        const auto parts = split(as_text(bytes), '\n');
        if ((parts.size() != fixed_parts && parts.size() != fixed_parts + table.key.size()) || parts[0] != table.name ||
            readable_text(bytes) != as_text(bytes))
            throw BadData("another list's");
        Cursor cursor{number_in(parts[2]),
                      number_in(parts[3]),
                      descending,
                      number_in(parts[4]),
                      {parts.begin() + fixed_parts, parts.end()}};
        read_walk(parts[1], cursor);
        for (auto [column, value] : std::views::zip(table.key, cursor.after)) {
            const Type type = table.columns[table.index_of(column)].type;
            // The tables with a time for a key have one row, and so no second page.
            if (type == Type::timestamp) throw BadData("no page ends there");
            if (!is_text(type)) value = std::to_string(number_in(value));
        }
        return cursor;
    } catch (const BadData&) {
        throw Refusal(400, "bad_request", "cursor: it is no cursor of this list in this order");
    }
}

}  // namespace chainkeep::api
