#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "codec/number.hpp"

namespace chainkeep {

/// An ECDSA signature on secp256k1.
struct Signature {
    uint64_t y_parity = 0;
    Uint256 r;
    Uint256 s;
};

/// The account that signed `digest`, or nothing if no key could have.
std::optional<Address> recover_signer(const Hash& digest, const Signature& signature);

}  // namespace chainkeep
