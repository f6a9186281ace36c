#pragma once

#include <bit>

#include "codec/kernels/curve.hpp"
#include "codec/signature.hpp"

/// Recovery of many public keys side by side, one in each lane. This file, curve.hpp and powers.hpp are compiled once
/// for each instruction set, after its field's header: a template could not vary its `target` attribute.
namespace chainkeep::signature_lanes::INSTRUCTION_SET {

inline bool is_well_formed(const Signature& signature) {
    return signature.y_parity <= 1 && is_nonzero_scalar(to_words(signature.r.big_endian)) &&
           is_nonzero_scalar(to_words(signature.s.big_endian));
}

/// A key is (s / r) * R - (digest / r) * G, where R is the point whose x is r (SEC 1, section 4.1.6).
struct Equations {
    Field r;
    Lanes y_parity;
    PerLane<OddScalar> first_half;
    PerLane<OddScalar> second_half;
    PerLane<OddScalar> generator_factor;

    LANES void set(size_t lane, const SignedDigest& input, const Divisor& by_r) {
        r.set(lane, to_limbs(to_words(input.signature.r.big_endian)));
        y_parity[lane] = static_cast<int64_t>(input.signature.y_parity);
        const auto halves = split_by_lambda(by_r.divide(to_words(input.signature.s.big_endian)));
        first_half[lane] = halves[0];
        second_half[lane] = halves[1];
        generator_factor[lane] = negate_to_odd(by_r.divide(to_words(input.digest)));
    }
};

struct Solutions {
    Jacobian keys;
    /// These lanes hold no key, and a `z` of 1 so as not to spoil the inversion that they share.
    Lanes failed;
};

LANES inline Solutions solve(const Equations& equations) {
    const Field y_squared = square(equations.r) * equations.r + Field(Words{7});
    const Field root = canonical(square_root(y_squared));
    const Affine point{equations.r, negate_where(parity(root) != equations.y_parity, root)};

    Jacobian keys = multiply(point, equations.first_half, equations.second_half);
    add_generator_multiple(keys, equations.generator_factor);

    const Lanes failed = ~is_zero(square(root) - y_squared) | is_zero(keys.z);
    keys.z.set_where(failed, Field(Words{1}));
    return {keys, failed};
}

inline PublicKey serialize(const Words& x, const Words& y) {
    std::array words{x[3], x[2], x[1], x[0], y[3], y[2], y[1], y[0]};
    for (uint64_t& word : words) word = std::byteswap(word);
    return std::bit_cast<PublicKey>(words);
}

/// Sets the keys at `positions`, whose signatures are well formed.
LANES inline void recover_at(std::span<const size_t> positions, std::span<const SignedDigest> batch,
                             std::span<std::optional<PublicKey>> keys) {
    std::vector<Words> r_values;
    for (const size_t position : positions) r_values.push_back(to_words(batch[position].signature.r.big_endian));
    const std::vector<Divisor> divisors = to_divisors(r_values);

    std::vector<Solutions> groups((positions.size() + width - 1) / width);
    std::vector<Field> z_inverses(groups.size());
    for (size_t group = 0; group < groups.size(); ++group) {
        Equations equations{};  // Spare lanes work on zeros, and are not read.
        for (size_t lane = 0, i = group * width; lane < width && i < positions.size(); ++lane, ++i) {
            equations.set(lane, batch[positions[i]], divisors[i]);
        }
        groups[group] = solve(equations);
        z_inverses[group] = groups[group].keys.z;
    }
    invert_each(z_inverses);

    for (size_t group = 0; group < groups.size(); ++group) {
        const Affine key = rescale(groups[group].keys, z_inverses[group]);
        const Field x = canonical(key.x);
        const Field y = canonical(key.y);
        for (size_t lane = 0, i = group * width; lane < width && i < positions.size(); ++lane, ++i) {
            if (groups[group].failed[lane] != 0) continue;
            keys[positions[i]] = serialize(from_limbs(x.get(lane)), from_limbs(y.get(lane)));
        }
    }
}

inline std::vector<std::optional<PublicKey>> recover_keys(std::span<const SignedDigest> batch) {
    std::vector<size_t> positions;
    for (size_t i = 0; i < batch.size(); ++i) {
        if (is_well_formed(batch[i].signature)) positions.push_back(i);
    }
    std::vector<std::optional<PublicKey>> keys(batch.size());
    if (!positions.empty()) recover_at(positions, batch, keys);
    return keys;
}

}  // namespace chainkeep::signature_lanes::INSTRUCTION_SET
