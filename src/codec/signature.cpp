#include "codec/signature.hpp"

#include <algorithm>

#include <secp256k1_recovery.h>

#include "codec/hash.hpp"

namespace chainkeep {

std::optional<Address> recover_signer(const Hash& digest, const Signature& signature) {
    if (signature.y_parity > 1) return std::nullopt;
    FixedBytes<64> compact;
    std::ranges::copy(signature.s.big_endian, std::ranges::copy(signature.r.big_endian, compact.begin()).out);

    const secp256k1_context* context = secp256k1_context_static;
    const auto parity = static_cast<int>(signature.y_parity);
    secp256k1_ecdsa_recoverable_signature parsed;
    secp256k1_pubkey key;
    if (secp256k1_ecdsa_recoverable_signature_parse_compact(context, &parsed, compact.data(), parity) == 0 ||
        secp256k1_ecdsa_recover(context, &key, &parsed, digest.data()) == 0) {
        return std::nullopt;
    }

    FixedBytes<65> point;
    size_t size = point.size();
    secp256k1_ec_pubkey_serialize(context, point.data(), &size, &key, SECP256K1_EC_UNCOMPRESSED);
    const Hash hash = keccak256(ByteView(point).subspan(1));
    Address address;
    std::ranges::copy(ByteView(hash).last(address.size()), address.begin());
    return address;
}

}  // namespace chainkeep
