#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace chainkeep {

/// Reads decimal digits and nothing else.
uint64_t parse_uint64(std::string_view decimal);

/// Reads a JSON-RPC quantity: `0x` and any number of digits.
uint64_t parse_hex_uint64(std::string_view quantity);

/// Reads up to 8 bytes, the most significant first.
uint64_t uint64_from_big_endian(ByteView bytes);

/// An unsigned 256-bit integer.
struct Uint256 {
    FixedBytes<32> big_endian{};

    static Uint256 of(uint64_t value);
    static Uint256 from_hex(std::string_view quantity);
    static Uint256 from_big_endian(ByteView bytes);
    static Uint256 from_decimal(std::string_view decimal);

    std::string to_decimal() const;
    void append_decimal(std::string& out) const;
    /// The nearest double.
    double to_double() const;
    /// The sum, or the largest value where that would overflow.
    Uint256 saturating_add(const Uint256& other) const;

    /// The two's complement, by which these bits also hold a signed integer.
    Uint256 negated() const;

    auto operator<=>(const Uint256&) const = default;
};

}  // namespace chainkeep
