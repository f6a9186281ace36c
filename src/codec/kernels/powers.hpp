#pragma once

#ifndef INSTRUCTION_SET
#error "Include field_avx2.hpp or field_ifma.hpp first."
#endif

/// Roots and inverses modulo p, which are both powers.
namespace chainkeep::signature_lanes::INSTRUCTION_SET {

/// Of two powers of one number, the power whose exponent is that of `head` and then `bits` bits with that of `tail`.
LANES inline Field join_exponents(const Field& head, int bits, const Field& tail) {
    Field power = head;
    for (int i = 0; i < bits; ++i) power = square(power);
    return power * tail;
}

/// The power (p - 3) / 4, which in binary is 223 ones, a zero, 22 ones and 00001011.
LANES inline Field quarter_power(const Field& a) {
    const Field ones_2 = join_exponents(a, 1, a);
    const Field ones_3 = join_exponents(ones_2, 1, a);
    const Field ones_5 = join_exponents(ones_3, 2, ones_2);
    const Field ones_11 = join_exponents(join_exponents(ones_5, 5, ones_5), 1, a);
    const Field ones_22 = join_exponents(ones_11, 11, ones_11);
    const Field ones_44 = join_exponents(ones_22, 22, ones_22);
    const Field ones_88 = join_exponents(ones_44, 44, ones_44);
    const Field ones_220 = join_exponents(join_exponents(ones_88, 88, ones_88), 44, ones_44);
    const Field ones_223 = join_exponents(ones_220, 3, ones_3);
    return join_exponents(join_exponents(join_exponents(ones_223, 23, ones_22), 5, a), 3, ones_2);
}

/// Where `a` has no root, this is one of `-a`.
LANES inline Field square_root(const Field& a) {
    return quarter_power(a) * a;
}

/// All for the price of one inversion. There must be at least one, and none may be zero in any lane.
LANES inline void invert_each(std::span<Field> values) {
    std::vector<Field> products(values.size(), values[0]);
    for (size_t i = 1; i < values.size(); ++i) products[i] = products[i - 1] * values[i];

    Field inverse = join_exponents(quarter_power(products.back()), 2, products.back());
    for (size_t i = values.size() - 1; i > 0; --i) {
        const Field value = values[i];
        values[i] = inverse * products[i - 1];
        inverse = inverse * value;
    }
    values[0] = inverse;
}

}  // namespace chainkeep::signature_lanes::INSTRUCTION_SET
