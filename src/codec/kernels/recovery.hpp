#pragma once

#include "codec/signature.hpp"

/// Recovery of many public keys side by side, one in each lane of AVX-512 IFMA.
namespace chainkeep::signature_lanes {

std::vector<std::optional<PublicKey>> recover_keys(std::span<const SignedDigest> batch);

}  // namespace chainkeep::signature_lanes
