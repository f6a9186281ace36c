#include "codec/kernels/scalar.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace chainkeep::signature_lanes {
namespace {

/// n, from SEC 2, section 2.4.1.
constexpr Words order{0xbfd25e8cd0364141, 0xbaaedce6af48a03b, 0xfffffffffffffffe, 0xffffffffffffffff};

/// -1 / n modulo 2^64, by Newton's method.
constexpr uint64_t montgomery_factor = [] {
    uint64_t inverse = 1;
    for (int i = 0; i < 6; ++i) inverse *= 2 - order[0] * inverse;
    return -inverse;
}();

bool is_below_order(const Words& value) {
    return std::ranges::lexicographical_compare(value | std::views::reverse, order | std::views::reverse);
}

/// Modulo 2^256.
Words subtract(Words a, const Words& b) {
    __int128_t borrow = 0;
    UNROLLED for (size_t i = 0; i < 4; ++i) {
        borrow += __int128_t{a[i]} - b[i];
        a[i] = static_cast<uint64_t>(borrow);
        borrow >>= 64;
    }
    return a;
}

/// Adds `a * factor` to the four words at `sum`, and returns the carry.
[[gnu::always_inline]] inline uint64_t add_multiple(uint64_t* sum, const Words& a, uint64_t factor) {
    uint64_t carry = 0;
    UNROLLED for (size_t i = 0; i < 4; ++i) {
        const __uint128_t column = __uint128_t{a[i]} * factor + sum[i] + carry;
        sum[i] = static_cast<uint64_t>(column);
        carry = static_cast<uint64_t>(column >> 64);
    }
    return carry;
}

struct Product {
    Words low;
    Words high;
};

[[gnu::always_inline]] inline Product multiply(const Words& a, const Words& b) {
    std::array<uint64_t, 8> words{};
    UNROLLED for (size_t i = 0; i < 4; ++i) words[i + 4] = add_multiple(&words[i], a, b[i]);
    return std::bit_cast<Product>(words);
}

/// `a * b / 2^256` modulo n. One of the two must be below n.
Words montgomery_multiply(const Words& a, const Words& b) {
    auto words = std::bit_cast<std::array<uint64_t, 8>>(multiply(a, b));
    __uint128_t carry = 0;
    UNROLLED for (size_t i = 0; i < 4; ++i) {
        carry += add_multiple(&words[i], order, words[i] * montgomery_factor);
        carry += words[i + 4];
        words[i + 4] = static_cast<uint64_t>(carry);
        carry >>= 64;
    }
    const Words result = std::bit_cast<Product>(words).high;
    return carry == 0 && is_below_order(result) ? result : subtract(result, order);
}

/// `2^512 / value` modulo n: the power n - 2, a hex digit at a time.
Words montgomery_invert(const Words& value) {
    std::array<Words, 16> powers{subtract({}, order)};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = montgomery_multiply(powers[i - 1], value);
    const Words exponent = subtract(order, {2});
    Words result = powers[0];
    for (int bit = 252; bit >= 0; bit -= 4) {
        for (int i = 0; i < 4; ++i) result = montgomery_multiply(result, result);
        result = montgomery_multiply(result, powers[exponent[bit / 64] >> bit % 64 & 15]);
    }
    return result;
}

OddScalar from_twos_complement(const Words& value) {
    const bool negative = value[3] >> 63 != 0;
    return {negative ? subtract({}, value) : value, negative};
}

}  // namespace

Words to_words(const FixedBytes<32>& big_endian) {
    const auto [a, b, c, d] = std::bit_cast<Words>(big_endian);
    return {std::byteswap(d), std::byteswap(c), std::byteswap(b), std::byteswap(a)};
}

bool is_nonzero_scalar(const Words& value) {
    return value != Words{} && is_below_order(value);
}

Words Divisor::divide(const Words& dividend) const {
    return montgomery_multiply(dividend, reciprocal);
}

std::vector<Divisor> to_divisors(std::span<const Words> scalars) {
    std::vector<Words> products{scalars[0]};
    for (const Words& scalar : scalars.subspan(1)) products.push_back(montgomery_multiply(products.back(), scalar));

    std::vector<Divisor> divisors(scalars.size());
    Words inverse = montgomery_multiply(montgomery_invert(products.back()), {1});
    for (size_t i = scalars.size() - 1; i > 0; --i) {
        divisors[i] = {montgomery_multiply(inverse, products[i - 1])};
        inverse = montgomery_multiply(inverse, scalars[i]);
    }
    divisors[0] = {inverse};
    return divisors;
}

OddScalar negate_to_odd(const Words& scalar) {
    return scalar[0] % 2 == 1 ? OddScalar{scalar, true} : OddScalar{subtract(order, scalar), false};
}

/// Algorithm 3.74 of the Guide to Elliptic Curve Cryptography, with its names.
std::array<OddScalar, 2> split_by_lambda(const Words& scalar) {
    constexpr Words a1{0xe86c90e49284eb15, 0x3086d221a7d46bcd};
    constexpr Words minus_b1{0x6f547fa90abfe4c3, 0xe4437ed6010e8828};
    constexpr Words a2{0x57c1108d9d44cfd8, 0x14ca50f7a8e2f3f6, 1};
    constexpr Words b2 = a1;

    // Any c1 and c2 give a right sum. These divide by 2^256 for n, and their last bits make both halves odd. That
    // leaves them within 2.25 and 3.14 of the true quotients, and so the halves below 3.83 * 2^128.
    Words c1 = multiply(scalar, b2).high;
    Words c2 = multiply(scalar, minus_b1).high;
    c1[0] = (c1[0] | 1) ^ (scalar[0] & 1);
    c2[0] = (c2[0] | 1) ^ (c1[0] & 1);
    return {from_twos_complement(subtract(subtract(scalar, multiply(c1, a1).low), multiply(c2, a2).low)),
            from_twos_complement(subtract(multiply(c1, minus_b1).low, multiply(c2, b2).low))};
}

}  // namespace chainkeep::signature_lanes
