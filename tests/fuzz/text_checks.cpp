// Short texts: hex, numbers, ranges, settings and the API's parameters.

#include <bitset>
#include <ranges>

#include <fmt/ranges.h>

#include "api/http/parameters.hpp"
#include "api/query/cursor.hpp"
#include "checks.hpp"
#include "cli/settings/dotenv.hpp"
#include "cli/settings/validator_file.hpp"
#include "cli/settings/values.hpp"
#include "codec/text.hpp"
#include "execution/loader.hpp"
#include "net/url.hpp"

namespace chainkeep::fuzz {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

/// By long multiplication, with none of the product's arithmetic.
std::optional<Uint256> number_of(std::string_view digits, size_t base) {
    Uint256 value;
    for (const char digit : to_lower(digits)) {
        size_t carry = hex_digits.find(digit);
        if (carry >= base) return std::nullopt;
        for (uint8_t& byte : value.big_endian | std::views::reverse) {
            carry += byte * base;
            byte = static_cast<uint8_t>(carry);
            carry >>= 8;
        }
        if (carry != 0) return std::nullopt;
    }
    return value;
}

std::optional<Uint256> at_most(uint64_t most, const std::optional<Uint256>& number) {
    return number <= Uint256::of(most) ? number : std::nullopt;
}

bool check_hex(std::string_view text) {
    const std::string lower = to_lower(text);
    const bool is_hex =
        lower.size() % 2 == 0 && lower.starts_with("0x") && lower.find_first_not_of(hex_digits, 2) == std::string::npos;
    Arena arena;
    const auto bytes = attempt([&] { return read_hex(text, arena); });
    require(bytes.has_value() == (is_hex && text.starts_with("0x")));
    require(!bytes || fmt::format("0x{:02x}", fmt::join(*bytes, "")) == lower);
    require(as_text(read_hex(to_hex(as_bytes(text)), arena)) == text);

    const auto address = attempt<api::Refusal>([&] { return api::parse_hex("a", text, 20); });
    require(address == (is_hex && text.size() == 42 ? std::optional(lower) : std::nullopt));
    const auto list = attempt<api::Refusal>([&] { return api::parse_hex_list("a", text, 2); });
    require(!list || api::parse_hex_list("a", fmt::to_string(fmt::join(*list, ",")), 2) == *list);
    return bytes || list;
}

bool check_number(std::string_view text) {
    const bool is_hex = text.starts_with("0x");
    const auto decimal = text.empty() ? std::nullopt : number_of(text, 10);
    const auto hex = is_hex ? number_of(text.substr(2), 16) : std::nullopt;
    require(attempt([&] { return Uint256::of(parse_uint64(text)); }) == at_most(UINT64_MAX, decimal));
    require(attempt([&] { return Uint256::from_decimal(text); }) == (text.size() <= 78 ? decimal : std::nullopt));
    require(attempt([&] { return Uint256::from_hex(text); }) == (text.size() <= 66 ? hex : std::nullopt));
    require(attempt([&] { return Uint256::of(parse_hex_uint64(text)); }) == at_most(UINT64_MAX, hex));
    const auto either = is_hex ? hex : decimal;
    require(!either || number_of(either->to_decimal(), 10) == either);

    const api::Arguments arguments{{{"n", std::string(text)}}};
    const auto parameter = attempt<api::Refusal>([&] { return Uint256::of(arguments.number("n").value()); });
    const auto choice = attempt<api::Refusal>([&] { return arguments.choice("n", {"0", "1"}); });
    require(choice.has_value() == (text == "0" || text == "1"));
    const auto boolean = attempt<UsageError>([&] { return cli::parse_boolean(text); });
    require(!choice || boolean == (*choice == 1));
    if (text != "0x" && !text.starts_with("0X")) require(parameter == at_most((uint64_t{1} << 53) - 1, either));
    const auto count = attempt<UsageError>([&] { return Uint256::of(cli::parse_count(text)); });
    require(!count || (at_most(999'999'999'999'999, count) && (!decimal || count == decimal)));
    const auto size = attempt<UsageError>([&] { return cli::parse_size(text); });
    require(!size || cli::parse_size(std::to_string(*size)) == *size);
    return either || count || size;
}

/// Each three bytes add, remove or clip to a range, and a set of bits does the same.
bool check_ranges(std::string_view steps) {
    RangeSet set;
    std::bitset<256> model;
    const auto bits_of = [](Range range) { return ~std::bitset<256>() >> (256 - range.size()) << range.begin; };
    for (ByteView step = as_bytes(steps); step.size() >= 3; step = step.subspan(3)) {
        const Range range{step[1], step[2]};
        switch (step[0] % 3) {
            case 0: set.add(range), model |= bits_of(range); break;
            case 1: set.remove(range), model &= ~bits_of(range); break;
            default: set = step[0] < 128 ? set.clip(range) : set.clip(RangeSet(range)), model &= bits_of(range);
        }
        std::bitset<256> held;
        for (const Range part : set.ranges()) {
            for (const Range piece : split_on_grid(part, 16 + step[0])) held ^= bits_of(piece);
        }
        require(held == model && set.size() == model.count() && set.contains(step[0]) == model[step[0]]);
        require(set.ranges().size() == (model & ~(model << 1)).count());
    }
    return true;
}

bool check_dotenv(std::string_view text) {
    const auto settings = attempt<UsageError>([&] { return cli::parse_dotenv(text); });
    if (!settings) return false;
    std::string written;
    for (const auto& [name, value] : *settings) {
        written += name + "=\"";
        for (const char byte : value) {
            if (byte == '{' && written.ends_with('$')) written += '$';
            written.append(byte == '"' || byte == '\\' ? 1 : 0, '\\') += byte;
        }
        written += "\"\n";
    }
    require(cli::parse_dotenv(written) == *settings);
    return true;
}

bool check_validators(std::string_view text) {
    cli::ValidatorList list;
    if (!attempt<UsageError>([&] { return cli::add_validator_file(text, "list", list), true; })) return false;
    // Each one is written out in a request.
    require(list.indexes.size() <= 10'000'000);
    for (const auto& entry : list.entries) require(readable_text(as_bytes(entry.label)) == entry.label);
    cli::ValidatorList again;
    for (const Range range : list.indexes.ranges()) again.add(fmt::format("{}-{}", range.begin, range.end - 1), "");
    for (const auto& key : list.pubkeys) again.add(to_hex(key), "");
    require(again.indexes.ranges() == list.indexes.ranges() && again.pubkeys == list.pubkeys);
    return true;
}

bool check_time(std::string_view text) {
    const auto time = attempt<UsageError>([&] { return cli::parse_time(text); });
    // An offset can carry it out of the years of four digits.
    if (time && std::in_range<uint32_t>(time->unix_seconds)) require(cli::parse_time(to_iso(*time)) == *time);
    return time.has_value();
}

bool check_address(std::string_view text) {
    const auto listen = attempt<UsageError>([&] { return cli::parse_listen_address(text); });
    require(!listen || trim(text).ends_with(std::to_string(listen->port)));
    const std::string cut = without_url_secrets(std::string(text));
    require(cut.size() <= text.size());

    const auto url = attempt<UsageError>([&] { return NodeUrl(std::string(text), "--rpc"); });
    if (!url) return listen.has_value();
    const UrlParts shown = parse_url(url->label(), "the label");
    require(shown.user.empty() && shown.password.empty() && shown.path == "/" && shown.query.empty());
    require(NodeUrl(url->with_path("/eth"), "a request").label() == url->label());
    const std::string password = parse_url(std::string(text), "--rpc").password;
    require(password.size() < 4 || password.contains('*') || url->quote(password) != password);
    return true;
}

/// The text is a cursor, or what is inside one.
bool check_cursor(std::string_view text) {
    const Table& table = execution::blocks_info().table("logs");
    bool accepted = false;
    for (const std::string& given : {std::string(text), to_hex(as_bytes(text)).substr(2)}) {
        const auto cursor = attempt<api::Refusal>([&] { return api::Cursor::decode(given, table, false); });
        if (!cursor) continue;
        accepted = true;
        // The key's values go into a store's query.
        for (const std::string& value : cursor->after) require(at_most(no_end - 1, number_of(value, 10)).has_value());
        require(api::Cursor::decode(cursor->encode(table), table, false).encode(table) == cursor->encode(table));
        require(!attempt<api::Refusal>([&] { return api::Cursor::decode(given, table, true); }));
    }
    return accepted;
}

}  // namespace

/// The first letter says what the rest is.
bool check_text(std::string_view input) {
    if (input.empty()) return false;
    const std::string_view text = input.substr(1);
    switch (input.front()) {
        case 'a': return check_address(text);
        case 'c': return check_cursor(text);
        case 'e': return check_dotenv(text);
        case 'h': return check_hex(text);
        case 'n': return check_number(text);
        case 'r': return check_ranges(text);
        case 't': return check_time(text);
        case 'v': return check_validators(text);
        default: return false;
    }
}

}  // namespace chainkeep::fuzz
