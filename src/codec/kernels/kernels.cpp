#include "codec/kernels/kernels.hpp"

#include "codec/kernels/lanes.hpp"

namespace chainkeep {

VectorKernels kernels_up_to([[maybe_unused]] InstructionSet newest) {
    VectorKernels kernels;
#ifdef __x86_64__
    if (__builtin_cpu_supports("sha")) {
        kernels.sha256_pairs_in_turn = lanes::sha256_pairs_sha_ni;
        kernels.fewest_for_sha256 = 11;
    }
    if (!__builtin_cpu_supports("avx2")) return kernels;
    kernels.keccak256_each = lanes::keccak256_each_avx2;
    kernels.fewest_for_keccak256 = 2;
    if (__builtin_cpu_supports("fma")) kernels.recover_keys = lanes::recover_keys_avx2;

    if (newest < InstructionSet::avx512 || !__builtin_cpu_supports("avx512f")) return kernels;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        kernels.encode_hex = lanes::encode_hex_avx512;
        kernels.decode_hex = lanes::decode_hex_avx512;
        kernels.sha256_pairs = lanes::sha256_pairs_avx512;
        kernels.keccak256_each = lanes::keccak256_each_avx512;
        kernels.fewest_for_keccak256 = 1;
    }
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512ifma"))
        kernels.recover_keys = lanes::recover_keys_ifma;
#endif
    return kernels;
}

const VectorKernels& vector_kernels() {
    static const VectorKernels kernels = kernels_up_to(InstructionSet::avx512);
    return kernels;
}

}  // namespace chainkeep
