#pragma once

#include <immintrin.h>

#include "codec/kernels/scalar.hpp"

#ifdef __FAST_MATH__
#error "This arithmetic needs each operation rounded as it is written."
#endif

// No vector that is wider than a register passes to code built for another instruction set.
#pragma GCC diagnostic ignored "-Wpsabi"

#define INSTRUCTION_SET avx2
#define LANES [[gnu::target("avx2,fma")]]
#define LANES_INLINE LANES [[gnu::always_inline]] inline

/// Numbers modulo p = 2^256 - 2^32 - 977, eight at a time, each in six signed limbs of 43 bits. The limbs are integers
/// held in doubles, which are exact up to 2^53, because FMA multiplies wider numbers than AVX2's integer multiplier.
/// No operation rounds but those with `rounder`.
namespace chainkeep::signature_lanes::avx2 {

/// A register has four lanes. With two groups, the processor works on one while it waits for the other's results.
inline constexpr size_t groups = 2;
inline constexpr size_t width = 4 * groups;

/// As a condition, a lane is all ones or all zeros.
using Lanes [[gnu::vector_size(8 * width)]] = int64_t;
using Doubles [[gnu::vector_size(32)]] = double;

inline constexpr size_t limb_count = 6;
inline constexpr int limb_bits = 43;
inline constexpr double radix = 0x1p43;
/// What 2^256 is worth in the last limb.
inline constexpr double last_radix = 0x1p41;
/// 2^256 and radix^6 modulo p.
inline constexpr double wraparound = 0x1000003d1;
inline constexpr double radix_wraparound = 4 * wraparound;
/// The doubles within 2^94 of this one are the multiples of `radix`.
inline constexpr double rounder = 0x1.8p95;

LANES_INLINE Doubles in_each_lane(double value) {
    return _mm256_set1_pd(value);
}

/// `a * b + c`, rounded once.
LANES_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
    return _mm256_fmadd_pd(a, b, c);
}

LANES_INLINE Doubles multiply_add(Doubles a, double b, Doubles c) {
    return multiply_add(a, in_each_lane(b), c);
}

/// One lane's number.
using Limbs = std::array<double, limb_count>;

constexpr Limbs to_limbs(const Words& words) {
    const auto limb = [](uint64_t bits) { return static_cast<double>(bits & ((uint64_t{1} << limb_bits) - 1)); };
    return {limb(words[0]),      limb(words[0] >> 43 | words[1] << 21), limb(words[1] >> 22 | words[2] << 42),
            limb(words[2] >> 1), limb(words[2] >> 44 | words[3] << 20), limb(words[3] >> 23)};
}

/// Of a canonical number.
constexpr Words from_limbs(const Limbs& limbs) {
    const auto limb = [&](size_t i) { return static_cast<uint64_t>(limbs[i]); };
    return {limb(0) | limb(1) << 43, limb(1) >> 21 | limb(2) << 22, limb(2) >> 42 | limb(3) << 1 | limb(4) << 44,
            limb(4) >> 20 | limb(5) << 23};
}

/// The limbs of four lanes.
using Group = std::array<Doubles, limb_count>;

/// A number whose carries are put off: its limbs may reach 2^50 in size. Those of a product are below 10 * 2^43, so
/// twelve products can be summed.
struct alignas(sizeof(Lanes)) Loose {
    std::array<Group, groups> limbs;
};

/// Repeats a statement for each `group`, and each limb `i` of it.
#define FOR_EACH_LIMB \
    UNROLLED for (size_t group = 0; group < groups; ++group) UNROLLED for (size_t i = 0; i < limb_count; ++i)

LANES_INLINE Doubles part_of(const Lanes& condition, size_t group) {
    const size_t first = 4 * group;
    return Doubles(__m256i{condition[first], condition[first + 1], condition[first + 2], condition[first + 3]});
}

/// A number that can be multiplied: its limbs are at most 2^43 in size. It may be negative, or above p.
struct Field : Loose {
    Field() = default;

    /// The same in every lane.
    LANES_INLINE explicit Field(const Words& words) {
        const Limbs value = to_limbs(words);
        FOR_EACH_LIMB limbs[group][i] = in_each_lane(value[i]);
    }

    /// Each limb keeps at most 2^42 and carries at most 2^7. The last one's carry adds below 1.01 * 2^41 to the first.
    LANES_INLINE Field(const Loose& loose) {
        UNROLLED for (size_t group = 0; group < groups; ++group) {
            const Group& whole = loose.limbs[group];
            Group carries;
            UNROLLED for (size_t i = 0; i < limb_count; ++i) {
                carries[i] = multiply_add(whole[i], 1 / radix, in_each_lane(rounder / radix)) - rounder / radix;
                limbs[group][i] = multiply_add(carries[i], -radix, whole[i]);
            }
            limbs[group][0] = multiply_add(carries.back(), radix_wraparound, limbs[group][0]);
            UNROLLED for (size_t i = 1; i < limb_count; ++i) limbs[group][i] += carries[i - 1];
        }
    }

    LANES_INLINE Limbs get(size_t lane) const {
        Limbs value;
        UNROLLED for (size_t i = 0; i < limb_count; ++i) value[i] = limbs[lane / 4][i][lane % 4];
        return value;
    }

    LANES_INLINE void set(size_t lane, const Limbs& value) {
        UNROLLED for (size_t i = 0; i < limb_count; ++i) limbs[lane / 4][i][lane % 4] = value[i];
    }

    LANES_INLINE void set_where(const Lanes& condition, const Field& value) {
        FOR_EACH_LIMB {
            limbs[group][i] = _mm256_blendv_pd(limbs[group][i], value.limbs[group][i], part_of(condition, group));
        }
    }
};

LANES_INLINE Loose operator+(const Loose& a, const Loose& b) {
    Loose sum;
    FOR_EACH_LIMB sum.limbs[group][i] = a.limbs[group][i] + b.limbs[group][i];
    return sum;
}

LANES_INLINE Loose operator-(const Loose& a, const Loose& b) {
    Loose difference;
    FOR_EACH_LIMB difference.limbs[group][i] = a.limbs[group][i] - b.limbs[group][i];
    return difference;
}

LANES_INLINE Loose twice(const Loose& a) {
    return a + a;
}

LANES_INLINE Loose negate_where(const Lanes& condition, const Loose& a) {
    Loose result;
    FOR_EACH_LIMB {
        const Doubles sign = _mm256_and_pd(part_of(condition, group), in_each_lane(-0.0));
        result.limbs[group][i] = _mm256_xor_pd(a.limbs[group][i], sign);
    }
    return result;
}

/// An exact sum of products, as `high - rounder + low`. It takes at most six of 2^86 and one of 2^82, so `carry()` is
/// below 6.1 * 2^43 in size, and `low` at most 3.5 * 2^43.
struct Column {
    Doubles high;
    Doubles low;

    /// What rounding drops from `high` is at most 2^42, so a second multiplication gets it exactly.
    LANES_INLINE void add_product(Doubles a, Doubles b) {
        const Doubles before = high;
        high = multiply_add(a, b, before);
        low += multiply_add(a, b, before - high);
        asm volatile("" : "+x"(low));  // Or GCC puts off the additions, and runs out of registers.
    }

    /// What goes to the next column.
    LANES_INLINE Doubles carry() const { return multiply_add(high, 1 / radix, in_each_lane(-rounder / radix)); }
};

using Columns = std::array<Column, 2 * limb_count - 1>;

/// Adds the products that belong in the columns from `first` to `last`, in an order that keeps those of a column apart.
template <bool Square>
LANES_INLINE void add_products(Columns& columns, size_t first, size_t last, const Group& a, const Group& b) {
    UNROLLED for (size_t i = limb_count; i > 0; --i) {
        UNROLLED for (size_t j = Square ? i : limb_count; j > 0; --j) {
            const size_t column = i + j - 2;
            if (column < first || column > last) continue;
            columns[column].add_product(Square && i != j ? a[i - 1] + a[i - 1] : a[i - 1], b[j - 1]);
        }
    }
}

/// Not inlined, so that the curve's formulas fit the cache of decoded instructions. Static, so that the linker cannot
/// take a test's unoptimized copy for it.
template <bool Square>
LANES [[gnu::noinline]] static Loose product(const Field& a, const Field& b) {
    const Doubles factor = in_each_lane(radix_wraparound);
    Loose result;
    for (size_t group = 0; group < groups; ++group) {
        const Group& left = a.limbs[group];
        const Group& right = Square ? left : b.limbs[group];
        Columns columns;
        UNROLLED for (Column& column : columns) column = {in_each_lane(rounder), in_each_lane(-0.0)};

        // The six upper limbs, each below 2^47, fold into the lower six. The last goes first, as it adds to another.
        add_products<Square>(columns, 5, 10, left, right);
        columns[5].add_product(columns[10].carry(), factor);
        std::array<Doubles, 5> upper;
        UNROLLED for (size_t i = 0; i < 5; ++i) upper[i] = columns[i + 6].low + columns[i + 5].carry();
        add_products<Square>(columns, 0, 4, left, right);
        UNROLLED for (size_t i = 0; i < 5; ++i) columns[i].add_product(upper[i], factor);

        Group& limbs = result.limbs[group];
        limbs[0] = columns[0].low;
        UNROLLED for (size_t i = 1; i < limb_count; ++i) limbs[i] = columns[i].low + columns[i - 1].carry();
    }
    return result;
}

LANES_INLINE Loose operator*(const Field& a, const Field& b) {
    return product<false>(a, b);
}

LANES_INLINE Loose square(const Field& a) {
    return product<true>(a, a);
}

/// Adds `times` p, and leaves each limb but the last from 0 to `radix - 1`. The last then has the number's sign.
LANES inline void add_multiple_of_p(Group& limbs, Doubles times) {
    limbs.front() -= times * wraparound;
    limbs.back() += times * last_radix;
    for (size_t i = 0; i + 1 < limb_count; ++i) {
        const Doubles carry = _mm256_floor_pd(limbs[i] / radix);
        limbs[i] -= carry * radix;
        limbs[i + 1] += carry;
    }
}

/// The same number from 0 to p - 1.
LANES inline Field canonical(const Field& a) {
    Field result = a;
    for (Group& limbs : result.limbs) {
        // Taking away the nearest multiple of p, as the last limb tells it, leaves less than 0.51 p in size.
        add_multiple_of_p(limbs, _mm256_floor_pd(0.5 - limbs.back() / last_radix));
        add_multiple_of_p(limbs, limbs.back() < 0 ? in_each_lane(1) : Doubles{});
    }
    return result;
}

LANES inline Lanes is_zero(const Field& a) {
    const Field value = canonical(a);
    Lanes zero{};
    for (size_t lane = 0; lane < width; ++lane) zero[lane] = value.get(lane) == Limbs{} ? -1 : 0;
    return zero;
}

/// Of a canonical number: 1 or 0.
LANES inline Lanes parity(const Field& a) {
    Lanes bits{};
    for (size_t lane = 0; lane < width; ++lane) bits[lane] = static_cast<int64_t>(a.get(lane)[0]) & 1;
    return bits;
}

}  // namespace chainkeep::signature_lanes::avx2
