#pragma once

#include "codec/hash.hpp"
#include "codec/signature.hpp"

namespace chainkeep {

/// The routines that work on many inputs side by side, one in each lane of a vector. Nothing else in this folder is
/// used from outside it. A routine is null on a processor that lacks its instructions.
struct VectorKernels {
    static constexpr size_t sha256_width = 16;

    /// `size` counts bytes. Decoding tells whether all the digits were valid.
    void (*encode_hex)(const uint8_t* bytes, size_t size, char* digits) = nullptr;
    bool (*decode_hex)(const char* digits, size_t size, uint8_t* bytes) = nullptr;
    /// Takes at most `sha256_width` pairs.
    void (*sha256_pairs)(std::span<const HashPair> pairs, std::span<Hash> nodes) = nullptr;
    /// Fewer pairs than this are hashed faster in turn.
    size_t fewest_for_sha256 = 4;
    /// Takes any number of pairs.
    void (*sha256_pairs_in_turn)(std::span<const HashPair> pairs, std::span<Hash> nodes) = nullptr;
    void (*keccak256_each)(std::span<const ByteView> messages, std::span<Hash> digests) = nullptr;
    /// Fewer messages than this are hashed faster one by one.
    size_t fewest_for_keccak256 = 1;
    /// Gives nothing for a signature that is invalid or meets a special case, which is for libsecp256k1 to tell apart.
    std::vector<std::optional<PublicKey>> (*recover_keys)(std::span<const SignedDigest> batch) = nullptr;
};

enum class InstructionSet : uint8_t { avx2, avx512 };

/// The best routines that this processor has, of those that need nothing newer than `newest`.
VectorKernels kernels_up_to(InstructionSet newest);

/// The best of all.
const VectorKernels& vector_kernels();

}  // namespace chainkeep
