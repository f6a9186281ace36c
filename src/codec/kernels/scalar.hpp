#pragma once

#include <vector>

#include "base/bytes.hpp"

#define UNROLLED _Pragma("GCC unroll 16")

/// Numbers modulo n, the order of the curve. They are a small part of the work, so they take no lanes.
namespace chainkeep::signature_lanes {

/// 256 bits, the least significant word first.
using Words = std::array<uint64_t, 4>;

Words to_words(const FixedBytes<32>& big_endian);

/// Whether it is from 1 to n - 1, as `r` and `s` must be.
bool is_nonzero_scalar(const Words& value);

/// A scalar's reciprocal, in Montgomery's form.
struct Divisor {
    Words reciprocal;

    Words divide(const Words& dividend) const;
};

/// All for the price of one inversion. There must be at least one, and none may be zero.
std::vector<Divisor> to_divisors(std::span<const Words> scalars);

/// An odd number can be written with odd digits only, so that no lane ever has to add nothing.
struct OddScalar {
    Words magnitude;
    bool negative;
};

/// The odd number that equals `-scalar` modulo n.
OddScalar negate_to_odd(const Words& scalar);

inline constexpr int half_scalar_bits = 130;

/// Two numbers below 2^half_scalar_bits such that `scalar` = first + second * lambda, the cube root of 1 modulo n.
std::array<OddScalar, 2> split_by_lambda(const Words& scalar);

}  // namespace chainkeep::signature_lanes
