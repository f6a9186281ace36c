#pragma once

#include <cstddef>
#include <cstdint>

/// Most values are one hash or address, which a plain loop would leave to its scalar end. With AVX-512's masks each is
/// a single step.
namespace chainkeep::lanes {

void encode_hex(const uint8_t* bytes, size_t size, char* digits);
bool decode_hex(const char* digits, size_t size, uint8_t* bytes);

}  // namespace chainkeep::lanes
