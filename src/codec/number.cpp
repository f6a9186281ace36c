#include "codec/number.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <boost/multiprecision/cpp_int.hpp>

#include "base/error.hpp"
#include "codec/hex.hpp"

namespace chainkeep {
namespace {

/// Wide enough that no 78 digits overflow it.
using Wide = boost::multiprecision::uint512_t;

Wide widen(const Uint256& value) {
    Wide wide;
    import_bits(wide, value.big_endian.begin(), value.big_endian.end());
    return wide;
}

std::optional<Uint256> narrow(const Wide& wide) {
    if ((wide >> 256) != 0) return std::nullopt;
    Uint256 value;
    export_bits(wide, value.big_endian.rbegin(), 8, /*msv_first=*/false);
    return value;
}

/// Nearly every amount fits 128 bits, where conversions are ten times as fast.
std::optional<__uint128_t> as_uint128(const Uint256& value) {
    const auto words = std::bit_cast<std::array<uint64_t, 4>>(value.big_endian);
    if ((words[0] | words[1]) != 0) return std::nullopt;
    return __uint128_t{std::byteswap(words[2])} << 64 | std::byteswap(words[3]);
}

}  // namespace

uint64_t parse_uint64(std::string_view decimal) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(decimal.begin(), decimal.end(), value);
    if (error != std::errc{} || end != decimal.end()) throw BadData("not a decimal number of at most 64 bits");
    return value;
}

uint64_t parse_hex_uint64(std::string_view quantity) {
    if (uint64_t small = 0; quantity.starts_with("0x")) {
        const auto [end, error] = std::from_chars(quantity.begin() + 2, quantity.end(), small, 16);
        if (error == std::errc{} && end == quantity.end()) return small;
    }
    // The long way also reads a bare `0x`, and says what is wrong.
    const auto value = as_uint128(Uint256::from_hex(quantity));
    if (!value || *value >> 64 != 0) throw BadData("a number does not fit 64 bits");
    return static_cast<uint64_t>(*value);
}

uint64_t uint64_from_big_endian(ByteView bytes) {
    if (bytes.size() > 8) throw BadData("a number of {} bytes does not fit 64 bits", bytes.size());
    uint64_t value = 0;
    for (const uint8_t byte : bytes) value = value << 8 | byte;
    return value;
}

Uint256 Uint256::of(uint64_t value) {
    return from_big_endian(std::bit_cast<FixedBytes<8>>(std::byteswap(value)));
}

Uint256 Uint256::from_hex(std::string_view quantity) {
    std::array<char, 2 + 64> padded{};
    if (!quantity.starts_with("0x") || quantity.size() > padded.size())
        throw BadData("not a hex number of at most 256 bits");
    padded.fill('0');
    padded[1] = 'x';
    std::ranges::copy_backward(quantity.substr(2), padded.end());
    return {chainkeep::from_hex<32>(std::string_view(padded))};
}

Uint256 Uint256::from_big_endian(ByteView bytes) {
    if (bytes.size() > 32) throw BadData("a number of {} bytes does not fit 256 bits", bytes.size());
    Uint256 value;
    std::ranges::copy_backward(bytes, value.big_endian.end());
    return value;
}

Uint256 Uint256::from_decimal(std::string_view decimal) {
    if (decimal.size() < 20) return of(parse_uint64(decimal));
    if (!decimal.empty() && decimal.size() <= 78 && decimal.find_first_not_of("0123456789") == std::string_view::npos) {
        Wide wide;
        // Boost's own parser would read a leading zero as octal.
        for (const char digit : decimal) wide = wide * 10 + (digit - '0');
        if (const auto value = narrow(wide)) return *value;
    }
    throw BadData("not a decimal number of at most 256 bits");
}

std::string Uint256::to_decimal() const {
    std::string text;
    append_decimal(text);
    return text;
}

void Uint256::append_decimal(std::string& out) const {
    constexpr uint64_t group_size = 10'000'000'000'000'000'000U;
    constexpr size_t group_digits = 19;
    auto words = std::bit_cast<std::array<uint64_t, 4>>(big_endian);
    for (uint64_t& word : words) word = std::byteswap(word);

    // Long division takes groups of digits off the low end, until the rest fits a word.
    std::array<uint64_t, 4> groups{};
    size_t count = 0;
    for (; (words[0] | words[1] | words[2]) != 0; ++count) {
        for (uint64_t& word : words) {
            const __uint128_t dividend = __uint128_t{groups[count]} << 64 | word;
            word = static_cast<uint64_t>(dividend / group_size);
            groups[count] = static_cast<uint64_t>(dividend) - word * group_size;
        }
    }
    const fmt::format_int first(words[3]);
    out.append(first.data(), first.size());
    while (count > 0) {
        const fmt::format_int digits(groups[--count]);
        out.append(group_digits - digits.size(), '0').append(digits.data(), digits.size());
    }
}

double Uint256::to_double() const {
    const auto small = as_uint128(*this);
    if (!small) return widen(*this).convert_to<double>();
    return *small >> 64 == 0 ? static_cast<double>(static_cast<uint64_t>(*small)) : static_cast<double>(*small);
}

Uint256 Uint256::negated() const {
    Uint256 result;
    unsigned carry = 1;
    for (size_t i = big_endian.size(); i-- > 0; carry >>= 8) {
        carry += static_cast<uint8_t>(~big_endian[i]);
        result.big_endian[i] = static_cast<uint8_t>(carry);
    }
    return result;
}

Uint256 Uint256::saturating_add(const Uint256& other) const {
    Uint256 sum;
    unsigned carry = 0;
    for (size_t i = big_endian.size(); i-- > 0; carry >>= 8) {
        carry += big_endian[i] + other.big_endian[i];
        sum.big_endian[i] = static_cast<uint8_t>(carry);
    }
    if (carry != 0) sum.big_endian.fill(0xff);
    return sum;
}

}  // namespace chainkeep
