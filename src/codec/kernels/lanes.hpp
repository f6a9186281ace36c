#pragma once

#include "codec/kernels/kernels.hpp"

/// The routines of `VectorKernels`, by instruction set. They exist only on x86-64.
namespace chainkeep::lanes {

void encode_hex_avx512(const uint8_t* bytes, size_t size, char* digits);
bool decode_hex_avx512(const char* digits, size_t size, uint8_t* bytes);

void sha256_pairs_avx512(std::span<const HashPair> pairs, std::span<Hash> nodes);
void sha256_pairs_sha_ni(std::span<const HashPair> pairs, std::span<Hash> nodes);

void keccak256_each_avx2(std::span<const ByteView> messages, std::span<Hash> digests);
void keccak256_each_avx512(std::span<const ByteView> messages, std::span<Hash> digests);

std::vector<std::optional<PublicKey>> recover_keys_avx2(std::span<const SignedDigest> batch);
std::vector<std::optional<PublicKey>> recover_keys_ifma(std::span<const SignedDigest> batch);

}  // namespace chainkeep::lanes
