#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include "codec/kernels/field_avx2.hpp"
#include "codec/kernels/recovery.hpp"

namespace chainkeep::lanes {

std::vector<std::optional<PublicKey>> recover_keys_avx2(std::span<const SignedDigest> batch) {
    return signature_lanes::avx2::recover_keys(batch);
}

}  // namespace chainkeep::lanes
#endif
