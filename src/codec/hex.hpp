#pragma once

#include <memory_resource>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace chainkeep {

/// Owns the bytes that a decoded value's views point into.
using Arena = std::pmr::monotonic_buffer_resource;

/// Appends `0x` and lowercase digits.
void append_hex(std::string& out, ByteView bytes);

std::string to_hex(ByteView bytes);

/// Reads `0x` and exactly the digits that fill `out`, in either case.
void read_hex(std::string_view text, std::span<uint8_t> out);

/// Reads `0x` and any whole number of bytes.
ByteView read_hex(std::string_view text, Arena& arena);

template <size_t Size = 32>
FixedBytes<Size> from_hex(std::string_view text) {
    FixedBytes<Size> bytes;
    read_hex(text, bytes);
    return bytes;
}

}  // namespace chainkeep
