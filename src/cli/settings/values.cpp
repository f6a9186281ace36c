#include "cli/settings/values.hpp"

#include <charconv>
#include <chrono>
#include <cmath>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

/// Of an age such as `7d`. Nothing for any other text.
std::optional<int64_t> seconds_in(std::string_view age) {
    static const std::map<std::string_view, int64_t> units{
        {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}};
    uint32_t count = 0;
    const auto [end, error] = std::from_chars(age.data(), age.data() + age.size(), count);
    const auto unit = units.find(trim(age.substr(end - age.data())));
    return error == std::errc{} && unit != units.end() ? std::optional(count * unit->second) : std::nullopt;
}

}  // namespace

uint64_t parse_count(std::string_view text) {
    std::string digits = to_lower(trim(text));
    std::erase(digits, '_');
    size_t zeros = digits.ends_with('k') ? 3 : digits.ends_with('m') ? 6 : 0;
    if (zeros > 0) digits.pop_back();
    if (const size_t point = digits.find('.'); point != std::string::npos && digits.size() - point - 1 <= zeros) {
        zeros -= digits.size() - point - 1;
        digits.erase(point, 1);
    }
    // No chain will come near 10^15, and below it no sum of positions can overflow.
    constexpr size_t most_digits = 15;
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos ||
        digits.size() + zeros > most_digits) {
        throw UsageError("'{}' is not a whole number such as 20000000, 20_000_000 or 20M", excerpt(text));
    }
    return parse_uint64(digits.append(zeros, '0'));
}

Timestamp parse_time(std::string_view text) {
    if (const auto seconds = seconds_in(to_lower(trim(text))))
        return {std::max<int64_t>(0, Timestamp::now().unix_seconds - *seconds)};
    std::string normal = to_upper(trim(text));
    if (normal.ends_with(" UTC")) normal.resize(normal.size() - 4);
    if (normal.ends_with('Z')) normal.pop_back();
    if (normal.size() > 10 && normal[10] == ' ') normal[10] = 'T';
    // A year of four digits comes first, or 01-02-03 would be read as something.
    if (normal.find('-') == 4) {
        for (const char* format : {"%F", "%FT%R", "%FT%T", "%FT%R%Ez", "%FT%T%Ez"}) {
            std::istringstream stream(normal);
            std::chrono::sys_seconds time;
            if (std::chrono::from_stream(stream, format, time) && stream.peek() == EOF)
                return {time.time_since_epoch().count()};
        }
    }
    throw UsageError(
        "'{}' is not a date or time such as 2024-03-13 or 2024-03-13T13:55:35Z, nor an age such as 7d or 12h",
        excerpt(text));
}

int64_t parse_duration(std::string_view text) {
    const auto seconds = seconds_in(to_lower(trim(text)));
    if (!seconds || *seconds == 0) throw UsageError("'{}' is not a length of time such as 90d or 12h", excerpt(text));
    return *seconds;
}

std::pair<Timestamp, Timestamp> parse_month(std::string_view text) {
    std::istringstream stream{std::string(trim(text))};
    std::chrono::year_month month{};
    if (trim(text).find('-') != 4 || !std::chrono::from_stream(stream, "%Y-%m", month) || stream.peek() != EOF)
        throw UsageError("'{}' is not a month such as 2025-06", excerpt(text));
    const auto start_of = [](std::chrono::year_month one) {
        return Timestamp{std::chrono::sys_seconds(std::chrono::sys_days(one / 1)).time_since_epoch().count()};
    };
    return {start_of(month), start_of(month + std::chrono::months(1))};
}

bool parse_boolean(std::string_view text) {
    const std::string word = to_lower(trim(text));
    if (std::ranges::contains(std::array{"true", "1", "yes", "on"}, word)) return true;
    if (std::ranges::contains(std::array{"false", "0", "no", "off"}, word)) return false;
    throw UsageError("'{}' is not one of true|false", excerpt(text));
}

uint64_t parse_size(std::string_view text) {
    const std::string lower = to_lower(trim(text));
    double number = 0;
    const auto [end, error] =
        std::from_chars(lower.data(), lower.data() + lower.size(), number, std::chars_format::fixed);
    std::string_view unit = trim({end, lower.data() + lower.size()});
    if (unit.ends_with('b')) unit.remove_suffix(1);
    if (unit.size() == 2 && unit.ends_with('i')) unit.remove_suffix(1);
    constexpr std::array<std::string_view, 5> units{"", "k", "m", "g", "t"};
    const auto* found = std::ranges::find(units, unit);
    const double bytes = std::ldexp(number, 10 * static_cast<int>(found - units.begin()));
    if (error != std::errc{} || found == units.end() || !std::isfinite(bytes) || bytes < 0 || bytes > 0x1p60)
        throw UsageError("'{}' is not a size such as 512M or 2G", excerpt(text));
    return static_cast<uint64_t>(bytes);
}

api::ListenAddress parse_listen_address(std::string_view text) {
    text = trim(text);
    const size_t colon = text.rfind(':');
    const std::string_view port = text.substr(colon + 1);
    std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    api::ListenAddress address;
    const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
    if (error != std::errc{} || end != port.end() || host.contains('/'))
        throw UsageError("'{}' is not HOST:PORT, such as 127.0.0.1:8080", excerpt(text));
    if (!host.empty()) address.host = host;
    return address;
}

}  // namespace chainkeep::cli
