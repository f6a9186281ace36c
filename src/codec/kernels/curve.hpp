#pragma once

#include "codec/kernels/powers.hpp"

/// Points of y^2 = x^3 + 7, one in each lane. Nothing here is secret, so nothing needs to take constant time.
/// No `Loose` here is a sum of more than nine products, which both fields have room for.
namespace chainkeep::signature_lanes::INSTRUCTION_SET {

struct Affine {
    Field x;
    Field y;
};

/// The point (x / z^2, y / z^3). The formulas have no special cases: a lane that adds a point to itself or to its
/// negative gets a `z` of zero, and keeps it to the end.
struct Jacobian : Affine {
    Field z;
};

template <class Value>
using PerLane = std::array<Value, width>;

/// From SEC 2, section 2.4.1.
inline constexpr Words generator_x{0x59f2815b16f81798, 0x029bfcdb2dce28d9, 0x55a06295ce870b07, 0x79be667ef9dcbbac};
inline constexpr Words generator_y{0x9c47d08ffb10d4b8, 0xfd17b448a6855419, 0x5da4fbfc0e1108a8, 0x483ada7726a3c465};

/// The cube root of 1 for which (beta * x, y) is lambda times (x, y).
inline constexpr Words beta{0xc1396c28719501ee, 0x9cf0497512f58995, 0x6e64479eac3434e9, 0x7ae96a2b657c0710};

/// (x * factor^2, y * factor^3): the same point if its `z` is multiplied by `factor` too.
LANES inline Affine rescale(const Affine& point, const Field& factor) {
    const Field factor_squared = square(factor);
    return {point.x * factor_squared, point.y * factor * factor_squared};
}

LANES inline void double_point(Jacobian& point) {
    const Field y_squared = square(point.y);
    const Loose x_squared = square(point.x);
    point.z = twice(point.y * point.z);
    const Field slope = twice(x_squared) + x_squared;
    const Loose scaled_x = twice(twice(point.x * y_squared));
    const Loose slope_squared = square(slope);
    const Loose scaled_y = twice(twice(twice(square(y_squared))));
    point.x = slope_squared - twice(scaled_x);
    point.y = slope * (scaled_x - point.x) - scaled_y;
}

/// Adds `point`, or in the lanes of `negative` subtracts it.
LANES inline void add_point(Jacobian& sum, const Affine& point, const Lanes& negative) {
    const Field z_squared = square(sum.z);
    const Field y_times_z = point.y * sum.z;
    const Field run = point.x * z_squared - sum.x;
    const Field rise = negate_where(negative, y_times_z * z_squared) - sum.y;
    const Field run_squared = square(run);
    sum.z = sum.z * run;
    const Field run_cubed = run_squared * run;
    const Loose scaled_x = sum.x * run_squared;
    const Loose rise_squared = square(rise);
    const Loose scaled_y = sum.y * run_cubed;
    sum.x = rise_squared - run_cubed - twice(scaled_x);
    sum.y = rise * (scaled_x - sum.x) - scaled_y;
}

/// Fills `multiples` with 1, 3, 5... times `point`, all with the one `z` that it returns. No formula uses the curve's
/// constant, so points that share a `z` can be added as if they were affine, and the sum's `z` multiplied by it after.
LANES inline Field odd_multiples(const Affine& point, std::span<Affine> multiples) {
    Jacobian step{point, Field(Words{1})};
    double_point(step);
    multiples[0] = rescale(point, step.z);

    // Meloni's addition of two points with one `z`, which leaves `step` with the `z` of the sum.
    std::vector<Field> z_ratios(multiples.size() - 1);
    for (size_t i = 0; i < z_ratios.size(); ++i) {
        const Field run = z_ratios[i] = multiples[i].x - step.x;
        const Field rise = multiples[i].y - step.y;
        const Field run_squared = square(run);
        const Loose scaled_x = multiples[i].x * run_squared;
        step.x = step.x * run_squared;
        step.y = step.y * (scaled_x - step.x);
        multiples[i + 1].x = square(rise) - scaled_x - step.x;
        multiples[i + 1].y = rise * (step.x - multiples[i + 1].x) - step.y;
    }

    Field ratio(Words{1});
    for (size_t i = z_ratios.size(); i-- > 0;) {
        ratio = ratio * z_ratios[i];
        multiples[i] = rescale(multiples[i], ratio);
    }
    return step.z * ratio;
}

/// The odd number `2 * index + 1`, or its negative.
struct Digit {
    Lanes index;
    Lanes negative;
};

/// Scalars below 2^ScalarBits, in base 2^DigitBits with every digit odd.
template <int ScalarBits, int DigitBits>
class OddDigits {
  public:
    static constexpr int bits = DigitBits;
    static constexpr int count = (ScalarBits + bits - 1) / bits;
    static constexpr int64_t indexes = 1 << (bits - 1);

    LANES explicit OddDigits(const PerLane<OddScalar>& scalars) {
        for (size_t lane = 0; lane < width; ++lane) {
            for (size_t i = 0; i < 4; ++i) words_[i][lane] = scalars[lane].magnitude[i];
            negative_[lane] = scalars[lane].negative ? -1 : 0;
        }
    }

    /// Each digit takes its lowest bit as 1. Where that is a 0, the digit below gives it back by going negative.
    LANES Digit operator[](int position) const {
        const int start = position * bits + 1;
        const auto window = Lanes(words_[start / 64] >> start % 64 | words_[start / 64 + 1] << 1 << (63 - start % 64));
        const Lanes gives_back = position + 1 < count ? (window & indexes) == 0 : Lanes{};
        return {(window ^ gives_back) & (indexes - 1), gives_back ^ negative_};
    }

  private:
    using UnsignedLanes [[gnu::vector_size(sizeof(Lanes))]] = uint64_t;

    std::array<UnsignedLanes, 5> words_{};
    Lanes negative_{};
};

using HalfDigits = OddDigits<half_scalar_bits, 5>;
using GeneratorDigits = OddDigits<256, 11>;

/// Blends an entry for each lane, because microcode against Downfall makes gathers slow.
LANES_INLINE Affine look_up(const std::array<Affine, HalfDigits::indexes>& multiples, const Lanes& index) {
    Affine point = multiples[index[0]];
    UNROLLED for (size_t lane = 1; lane < width; ++lane) {
        Lanes wanted{};
        wanted[lane] = -1;
        point.x.set_where(wanted, multiples[index[lane]].x);
        point.y.set_where(wanted, multiples[index[lane]].y);
    }
    return point;
}

struct TablePoint {
    Limbs x;
    Limbs y;
};

/// For each position of a digit, the generator times what each digit is worth there.
using GeneratorTable = std::vector<std::array<TablePoint, GeneratorDigits::indexes>>;

/// Each lane works out one position.
LANES inline GeneratorTable build_generator_table() {
    static_assert(GeneratorDigits::count % width == 0);
    GeneratorTable table(GeneratorDigits::count);
    std::vector<Affine> multiples(GeneratorDigits::indexes);
    Jacobian power{{Field(generator_x), Field(generator_y)}, Field(Words{1})};
    for (size_t first = 0; first < table.size(); first += width) {
        Jacobian bases = power;
        for (size_t lane = 0; lane < width; ++lane) {
            bases.x.set(lane, power.x.get(0));
            bases.y.set(lane, power.y.get(0));
            bases.z.set(lane, power.z.get(0));
            for (int i = 0; i < GeneratorDigits::bits; ++i) double_point(power);
        }
        Field to_affine = odd_multiples(bases, multiples) * bases.z;
        invert_each({&to_affine, 1});
        for (size_t i = 0; i < multiples.size(); ++i) {
            const Affine point = rescale(multiples[i], to_affine);
            for (size_t lane = 0; lane < width; ++lane) table[first + lane][i] = {point.x.get(lane), point.y.get(lane)};
        }
    }
    return table;
}

/// `point` times the scalar that `split_by_lambda` made these halves of.
LANES inline Jacobian multiply(const Affine& point, const PerLane<OddScalar>& first, const PerLane<OddScalar>& second) {
    std::array<Affine, HalfDigits::indexes> multiples;
    const Field shared_z = odd_multiples(point, multiples);
    const HalfDigits first_digits(first);
    const HalfDigits second_digits(second);

    constexpr int top = HalfDigits::count - 1;
    Jacobian sum{look_up(multiples, first_digits[top].index), Field(Words{1})};
    sum.y = negate_where(first_digits[top].negative, sum.y);
    for (int position = top; position >= 0; --position) {
        if (position < top) {
            for (int i = 0; i < HalfDigits::bits; ++i) double_point(sum);
            const Digit digit = first_digits[position];
            add_point(sum, look_up(multiples, digit.index), digit.negative);
        }
        const Digit digit = second_digits[position];
        const Affine multiple = look_up(multiples, digit.index);
        add_point(sum, {multiple.x * Field(beta), multiple.y}, digit.negative);
    }
    sum.z = sum.z * shared_z;
    return sum;
}

/// Adds a multiple of the generator. The first call builds a table of about 2 MB.
LANES inline void add_generator_multiple(Jacobian& sum, const PerLane<OddScalar>& scalars) {
    static const GeneratorTable table = build_generator_table();
    const GeneratorDigits digits(scalars);

    Digit next = digits[0];
    for (int position = 0; position < GeneratorDigits::count; ++position) {
        const Digit digit = next;
        Affine point;
        UNROLLED for (size_t lane = 0; lane < width; ++lane) {
            point.x.set(lane, table[position][digit.index[lane]].x);
            point.y.set(lane, table[position][digit.index[lane]].y);
        }
        if (position + 1 < GeneratorDigits::count) {
            // The next points come from memory while these are added.
            next = digits[position + 1];
            for (size_t lane = 0; lane < width; ++lane) {
                const TablePoint& entry = table[position + 1][next.index[lane]];
                __builtin_prefetch(&entry.x.front());
                __builtin_prefetch(&entry.y.back());
            }
        }
        add_point(sum, point, digit.negative);
    }
}

}  // namespace chainkeep::signature_lanes::INSTRUCTION_SET
