#pragma once

#include "codec/kernels/field.hpp"

/// Points of y^2 = x^3 + 7, eight at a time. Nothing here is secret, so nothing needs to take constant time.
namespace chainkeep::signature_lanes {

struct Affine {
    Field x;
    Field y;
};

/// The point (x / z^2, y / z^3). The formulas have no special cases: a lane that adds a point to itself or to its
/// negative gets a `z` of zero, and keeps it to the end.
struct Jacobian : Affine {
    Field z;
};

/// (x * factor^2, y * factor^3): the same point if its `z` is multiplied by `factor` too.
IFMA Affine rescale(const Affine& point, const Field& factor);

template <class Value>
using PerLane = std::array<Value, width>;

/// `point` times the scalar that `split_by_lambda` made these halves of.
IFMA Jacobian multiply(const Affine& point, const PerLane<OddScalar>& first, const PerLane<OddScalar>& second);

/// Adds a multiple of the generator. The first call builds a table of 2 MB.
IFMA void add_generator_multiple(Jacobian& sum, const PerLane<OddScalar>& scalars);

}  // namespace chainkeep::signature_lanes
