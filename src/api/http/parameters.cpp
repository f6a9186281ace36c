#include "api/http/parameters.hpp"

#include <fmt/ranges.h>

#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

/// JSON's readers hold no larger number exactly, and no chain has one for a position.
constexpr uint64_t largest_number = (uint64_t{1} << 53) - 1;

}  // namespace

uint64_t parse_number(std::string_view name, std::string_view text) {
    const std::string lower = to_lower(text);
    uint64_t number = no_end;
    try {
        number = lower.starts_with("0x") && lower.size() > 2 ? parse_hex_uint64(lower) : parse_uint64(lower);
    } catch (const BadData&) {
        number = no_end;
    }
    if (number > largest_number)
        throw Refusal(400, "bad_request", "{}: '{}' is not a whole number below 2^53", name, excerpt(text));
    return number;
}

std::string parse_hex(std::string_view name, std::string_view text, size_t size) {
    std::string lower = to_lower(text);
    if (lower.size() != 2 + 2 * size || !lower.starts_with("0x") ||
        lower.find_first_not_of("0123456789abcdef", 2) != std::string::npos)
        throw Refusal(400, "bad_request", "{}: '{}' is not 0x and {} hex digits", name, excerpt(text), 2 * size);
    return lower;
}

std::vector<std::string_view> parse_list(std::string_view name, std::string_view text) {
    std::vector<std::string_view> items;
    for (const auto& item : std::views::split(text, ',')) items.push_back(trim(std::string_view(item)));
    if (items.empty() || items.size() > most_list_items)
        throw Refusal(400, "bad_request", "{} takes from 1 to {} values", name, most_list_items);
    return items;
}

std::vector<std::string> parse_hex_list(std::string_view name, std::string_view text, size_t size) {
    std::vector<std::string> items;
    for (const std::string_view item : parse_list(name, text)) items.push_back(parse_hex(name, item, size));
    return items;
}

bool is_long_hex(std::string_view text) {
    return text.size() > 2 + 2 * sizeof(uint64_t) && to_lower(text).starts_with("0x");
}

std::string_view media_type_of(Format format) {
    constexpr std::array types{"application/json", "application/vnd.apache.arrow.stream", "text/csv"};
    return types.at(std::to_underlying(format));
}

Format preferred_format(std::string_view accept) {
    return std::ranges::min({Format::json, Format::arrow, Format::csv}, {},
                            [&](Format format) { return accept.find(media_type_of(format)); });
}

std::optional<std::string_view> Arguments::find(std::string_view name) const {
    const auto found = values.find(name);
    return found == values.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::optional<uint64_t> Arguments::number(std::string_view name) const {
    return find(name).transform(std::bind_front(parse_number, name));
}

size_t Arguments::choice(std::string_view name, std::initializer_list<std::string_view> words) const {
    const std::string word = to_lower(find(name).value_or(*words.begin()));
    const auto* found = std::ranges::find(words, word);
    if (found == words.end())
        throw Refusal(400, "bad_request", "{}: '{}' is not one of {}", name, excerpt(word), fmt::join(words, ", "));
    return found - words.begin();
}

}  // namespace chainkeep::api
