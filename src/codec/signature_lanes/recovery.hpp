#pragma once

#include "codec/signature.hpp"

/// Recovery of many public keys side by side, one in each lane of AVX-512 IFMA.
namespace chainkeep::signature_lanes {

bool available();

/// Nothing for a signature that is invalid or meets a special case, which is for libsecp256k1 to tell apart.
/// Call it only if `available()`.
std::vector<std::optional<PublicKey>> recover_keys(std::span<const SignedDigest> batch);

}  // namespace chainkeep::signature_lanes
