#pragma once

#include "codec/hash.hpp"

/// Hashing of many messages side by side, one in each lane of AVX-512. Call these only if `available()`.
namespace chainkeep::lanes {

bool available();

inline constexpr size_t sha256_width = 16;
inline constexpr size_t keccak256_width = 8;

/// At most `sha256_width` pairs.
void sha256_pairs(std::span<const HashPair> pairs, std::span<Hash> nodes);
void keccak256_each(std::span<const ByteView> messages, std::span<Hash> digests);

}  // namespace chainkeep::lanes
