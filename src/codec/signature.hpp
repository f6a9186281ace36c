#pragma once

#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "codec/number.hpp"

namespace chainkeep {

/// An ECDSA signature on secp256k1.
struct Signature {
    uint64_t y_parity = 0;
    Uint256 r;
    Uint256 s;
};

struct SignedDigest {
    Hash digest;
    Signature signature;
};

/// A point's x and then its y, big-endian.
using PublicKey = FixedBytes<64>;

/// The account that signed `digest`, or nothing if no key could have.
std::optional<Address> recover_signer(const Hash& digest, const Signature& signature);

/// The same for each. Many at once is several times as fast as one by one.
std::vector<std::optional<Address>> recover_signers(std::span<const SignedDigest> batch);

}  // namespace chainkeep
