#pragma once

#include "codec/hash.hpp"
#include "codec/signature.hpp"

namespace chainkeep {

/// The routines that work on many inputs side by side, one in each lane of AVX-512. Nothing else in this folder is
/// used from outside it. A routine is null on a processor that lacks its instructions.
struct VectorKernels {
    static constexpr size_t sha256_width = 16;

    /// `size` counts bytes. Decoding tells whether all the digits were valid.
    void (*encode_hex)(const uint8_t* bytes, size_t size, char* digits) = nullptr;
    bool (*decode_hex)(const char* digits, size_t size, uint8_t* bytes) = nullptr;
    /// Takes at most `sha256_width` pairs.
    void (*sha256_pairs)(std::span<const HashPair> pairs, std::span<Hash> nodes) = nullptr;
    void (*keccak256_each)(std::span<const ByteView> messages, std::span<Hash> digests) = nullptr;
    /// Gives nothing for a signature that is invalid or meets a special case, which is for libsecp256k1 to tell apart.
    std::vector<std::optional<PublicKey>> (*recover_keys)(std::span<const SignedDigest> batch) = nullptr;
};

const VectorKernels& vector_kernels();

}  // namespace chainkeep
