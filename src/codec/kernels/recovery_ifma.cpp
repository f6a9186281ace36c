#include "codec/kernels/lanes.hpp"

#ifdef __x86_64__
#include "codec/kernels/field_ifma.hpp"
#include "codec/kernels/recovery.hpp"

namespace chainkeep::lanes {

std::vector<std::optional<PublicKey>> recover_keys_ifma(std::span<const SignedDigest> batch) {
    return signature_lanes::ifma::recover_keys(batch);
}

}  // namespace chainkeep::lanes
#endif
