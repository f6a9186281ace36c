#include "codec/kernels/kernels.hpp"

#include "codec/kernels/hash_lanes.hpp"
#include "codec/kernels/hex_lanes.hpp"
#include "codec/kernels/recovery.hpp"

namespace chainkeep {
namespace {

VectorKernels supported_kernels() {
    VectorKernels kernels;
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx512f")) return kernels;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        kernels.encode_hex = lanes::encode_hex;
        kernels.decode_hex = lanes::decode_hex;
        kernels.sha256_pairs = lanes::sha256_pairs;
        kernels.keccak256_each = lanes::keccak256_each;
    }
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512ifma"))
        kernels.recover_keys = signature_lanes::recover_keys;
#endif
    return kernels;
}

}  // namespace

const VectorKernels& vector_kernels() {
    static const VectorKernels kernels = supported_kernels();
    return kernels;
}

}  // namespace chainkeep
