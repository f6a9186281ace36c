#pragma once

#include "codec/kernels/kernels.hpp"

/// Hashing of many messages side by side, one in each lane of AVX-512.
namespace chainkeep::lanes {

inline constexpr size_t sha256_width = VectorKernels::sha256_width;
inline constexpr size_t keccak256_width = 8;

void sha256_pairs(std::span<const HashPair> pairs, std::span<Hash> nodes);
void keccak256_each(std::span<const ByteView> messages, std::span<Hash> digests);

}  // namespace chainkeep::lanes
