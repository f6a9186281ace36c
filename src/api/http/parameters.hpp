#pragma once

#include "api/http/http_server.hpp"

/// A request's text as values. Each parser throws a Refusal that names the parameter.
namespace chainkeep::api {

inline constexpr size_t most_list_items = 64;

/// Decimal, or hex after `0x`.
uint64_t parse_number(std::string_view name, std::string_view text);
/// `0x` and the digits of `size` bytes, in any case. It gives them as tables have them.
std::string parse_hex(std::string_view name, std::string_view text, size_t size);
/// The items between the commas.
std::vector<std::string_view> parse_list(std::string_view name, std::string_view text);
std::vector<std::string> parse_hex_list(std::string_view name, std::string_view text, size_t size);
/// Whether `text` is rather a hash or a key than a number.
bool is_long_hex(std::string_view text);

enum class Format : uint8_t { json, arrow, csv };

std::string_view media_type_of(Format format);
/// The one that comes first in `accept`, whose types are in the order of the client's preference; else JSON.
Format preferred_format(std::string_view accept);

/// The parameters of the path and the query, by name.
struct Arguments {
    std::map<std::string, std::string, std::less<>> values;
    /// Those that the route does not declare, if it takes filters.
    std::map<std::string, std::string, std::less<>> filters;
    Format accepted = Format::json;
    std::string last_event_id;
    /// A stream has no end to narrow, so it looks through fewer positions after each time-out.
    uint32_t timeouts = 0;

    std::optional<std::string_view> find(std::string_view name) const;
    std::string_view at(std::string_view name) const { return find(name).value(); }
    std::optional<uint64_t> number(std::string_view name) const;
    /// The index of the word that was given, in any case; 0 if none was.
    size_t choice(std::string_view name, std::initializer_list<std::string_view> words) const;
};

}  // namespace chainkeep::api
