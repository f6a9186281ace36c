#pragma once

#include <immintrin.h>

#include "codec/kernels/scalar.hpp"

#define INSTRUCTION_SET ifma
#define LANES [[gnu::target("avx512f,avx512dq,avx512ifma")]]
#define LANES_INLINE LANES [[gnu::always_inline]] inline

/// Numbers modulo p = 2^256 - 2^32 - 977, eight at a time, each in five limbs of 52 bits.
namespace chainkeep::signature_lanes::ifma {

inline constexpr size_t width = 8;

/// As a condition, a lane is all ones or all zeros.
using Lanes [[gnu::vector_size(8 * width)]] = int64_t;

/// These add the low or the high half of a 104-bit product. They read only the low 52 bits of `a` and `b`.
LANES_INLINE Lanes add_low(Lanes sum, Lanes a, Lanes b) {
    return Lanes(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}
LANES_INLINE Lanes add_high(Lanes sum, Lanes a, Lanes b) {
    return Lanes(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
}

inline constexpr int64_t low_52_bits = (int64_t{1} << 52) - 1;
inline constexpr int64_t low_48_bits = (int64_t{1} << 48) - 1;
/// 2^256 modulo p.
inline constexpr int64_t wraparound = 0x1000003d1;

/// One lane's number.
using Limbs = std::array<int64_t, 5>;

constexpr Limbs to_limbs(const Words& words) {
    const auto limb = [](uint64_t bits) { return static_cast<int64_t>(bits & low_52_bits); };
    return {limb(words[0]), limb(words[0] >> 52 | words[1] << 12), limb(words[1] >> 40 | words[2] << 24),
            limb(words[2] >> 28 | words[3] << 36), limb(words[3] >> 16)};
}

constexpr Words from_limbs(const Limbs& limbs) {
    const auto limb = [&](size_t i) { return static_cast<uint64_t>(limbs[i]); };
    return {limb(0) | limb(1) << 52, limb(1) >> 12 | limb(2) << 40, limb(2) >> 24 | limb(3) << 28,
            limb(3) >> 36 | limb(4) << 16};
}

/// A number whose carries are put off: its limbs are signed, and may reach 2^62. Those of a product are below 2^56.
struct alignas(sizeof(Lanes)) Loose {
    std::array<Lanes, 5> limbs;

    LANES_INLINE void carry() {
        UNROLLED for (size_t i = 0; i < 4; ++i) {
            limbs[i + 1] += limbs[i] >> 52;
            limbs[i] &= low_52_bits;
        }
    }
};

/// A number that can be multiplied: its limbs have 52 bits, and the last has 50. It may be above p.
struct Field : Loose {
    Field() = default;

    /// The same in every lane.
    LANES_INLINE explicit Field(const Words& words) {
        const Limbs value = to_limbs(words);
        UNROLLED for (size_t i = 0; i < 5; ++i) limbs[i] = Lanes{} + value[i];
    }

    /// Folds in the bits from 256 up, and adds p so that the last limb cannot end negative.
    LANES_INLINE Field(const Loose& loose) : Loose(loose) {
        constexpr int64_t bias = 1 << 15;  // The multiplier takes no sign.
        limbs[0] = add_low(limbs[0] - (bias + 1) * wraparound, (limbs[4] >> 48) + bias, Lanes{} + wraparound);
        limbs[4] = (limbs[4] & low_48_bits) | int64_t{1} << 48;
        carry();
    }

    LANES_INLINE Limbs get(size_t lane) const {
        return {limbs[0][lane], limbs[1][lane], limbs[2][lane], limbs[3][lane], limbs[4][lane]};
    }

    LANES_INLINE void set(size_t lane, const Limbs& value) {
        UNROLLED for (size_t i = 0; i < 5; ++i) limbs[i][lane] = value[i];
    }

    LANES_INLINE void set_where(Lanes condition, const Field& value) {
        UNROLLED for (size_t i = 0; i < 5; ++i) limbs[i] = condition ? value.limbs[i] : limbs[i];
    }
};

LANES_INLINE Loose operator+(const Loose& a, const Loose& b) {
    Loose sum;
    UNROLLED for (size_t i = 0; i < 5; ++i) sum.limbs[i] = a.limbs[i] + b.limbs[i];
    return sum;
}

LANES_INLINE Loose operator-(const Loose& a, const Loose& b) {
    Loose difference;
    UNROLLED for (size_t i = 0; i < 5; ++i) difference.limbs[i] = a.limbs[i] - b.limbs[i];
    return difference;
}

LANES_INLINE Loose twice(const Loose& a) {
    return a + a;
}

LANES_INLINE Loose negate_where(Lanes condition, const Loose& a) {
    Loose result;
    UNROLLED for (size_t i = 0; i < 5; ++i) result.limbs[i] = condition ? -a.limbs[i] : a.limbs[i];
    return result;
}

/// Folds the upper five columns of a product into the lower five.
LANES_INLINE Loose reduce(std::array<Lanes, 10>& columns) {
    const Lanes factor = Lanes{} + (wraparound << 4);
    UNROLLED for (size_t i = 5; i < 9; ++i) columns[i + 1] += columns[i] >> 52;
    UNROLLED for (size_t i = 0; i < 5; ++i) columns[i] = add_low(columns[i], columns[i + 5], factor);
    UNROLLED for (size_t i = 1; i < 5; ++i) columns[i] = add_high(columns[i], columns[i + 4], factor);
    const Lanes overflow = add_high(Lanes{}, columns[9], factor);
    return {{add_low(columns[0], overflow, factor), add_high(columns[1], overflow, factor), columns[2], columns[3],
             columns[4]}};
}

LANES_INLINE void add_product(std::array<Lanes, 10>& columns, size_t column, Lanes a, Lanes b) {
    columns[column] = add_low(columns[column], a, b);
    columns[column + 1] = add_high(columns[column + 1], a, b);
}

LANES_INLINE Loose operator*(const Field& a, const Field& b) {
    std::array<Lanes, 10> columns{};
    UNROLLED for (size_t i = 0; i < 5; ++i) {
        UNROLLED for (size_t j = 0; j < 5; ++j) add_product(columns, 8 - i - j, a.limbs[4 - i], b.limbs[4 - j]);
    }
    return reduce(columns);
}

LANES_INLINE Loose square(const Field& a) {
    std::array<Lanes, 10> columns{};
    UNROLLED for (size_t i = 0; i < 5; ++i) {
        UNROLLED for (size_t j = 0; j < i; ++j) add_product(columns, i + j, a.limbs[i], a.limbs[j]);
    }
    UNROLLED for (Lanes& column : columns) column += column;
    UNROLLED for (size_t i = 0; i < 5; ++i) add_product(columns, 2 * i, a.limbs[i], a.limbs[i]);
    return reduce(columns);
}

/// The same number below p.
LANES inline Field canonical(const Field& a) {
    Field below_2p = a;
    below_2p.limbs[0] += (a.limbs[4] >> 48) * wraparound;
    below_2p.limbs[4] &= low_48_bits;
    below_2p.carry();

    Field minus_p = below_2p;
    minus_p.limbs[0] += wraparound;
    minus_p.limbs[4] -= int64_t{1} << 48;
    minus_p.carry();
    below_2p.set_where(minus_p.limbs[4] >= 0, minus_p);
    return below_2p;
}

LANES inline Lanes is_zero(const Field& a) {
    const auto limbs = canonical(a).limbs;
    return (limbs[0] | limbs[1] | limbs[2] | limbs[3] | limbs[4]) == 0;
}

/// Of a canonical number: 1 or 0.
LANES_INLINE Lanes parity(const Field& a) {
    return a.limbs[0] & 1;
}

}  // namespace chainkeep::signature_lanes::ifma
