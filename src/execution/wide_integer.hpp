#pragma once

#include <optional>

#include <boost/multiprecision/cpp_int.hpp>

#include "codec/number.hpp"

namespace chainkeep::execution {

/// For fees, whose formulas have no limit on precision. None multiplies more than three 256-bit numbers.
using Wide = boost::multiprecision::uint1024_t;

inline Wide widen(const Uint256& value) {
    Wide wide;
    import_bits(wide, value.big_endian.begin(), value.big_endian.end());
    return wide;
}

/// Nothing if it does not fit.
inline std::optional<Uint256> narrow(const Wide& wide) {
    if ((wide >> 256) != 0) return std::nullopt;
    Uint256 value;
    export_bits(wide, value.big_endian.rbegin(), 8, /*msv_first=*/false);
    return value;
}

}  // namespace chainkeep::execution
