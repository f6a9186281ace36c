#include "codec/signature.hpp"

#include <algorithm>

#include <secp256k1_recovery.h>

#include "codec/hash.hpp"
#include "codec/kernels/kernels.hpp"

namespace chainkeep {
namespace {

std::optional<PublicKey> recover_key(const Hash& digest, const Signature& signature) {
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
    PublicKey coordinates;
    std::ranges::copy(ByteView(point).subspan(1), coordinates.begin());
    return coordinates;
}

Address address_in(const Hash& key_hash) {
    Address address;
    std::ranges::copy(ByteView(key_hash).last(address.size()), address.begin());
    return address;
}

}  // namespace

std::optional<Address> recover_signer(const Hash& digest, const Signature& signature) {
    return recover_key(digest, signature).transform([](const PublicKey& key) { return address_in(keccak256(key)); });
}

std::vector<std::optional<Address>> recover_signers(std::span<const SignedDigest> batch) {
    std::vector<std::optional<Address>> signers(batch.size());
    // Lanes cost the same however few are filled: as much as three signatures, if the processor must first wake them.
    constexpr size_t fewest_for_lanes = 4;
    if (batch.size() < fewest_for_lanes || vector_kernels().recover_keys == nullptr) {
        for (size_t i = 0; i < batch.size(); ++i) signers[i] = recover_signer(batch[i].digest, batch[i].signature);
        return signers;
    }

    std::vector<std::optional<PublicKey>> keys = vector_kernels().recover_keys(batch);
    std::vector<ByteView> messages(batch.size());
    for (size_t i = 0; i < batch.size(); ++i) {
        if (!keys[i]) keys[i] = recover_key(batch[i].digest, batch[i].signature);
        if (keys[i]) messages[i] = *keys[i];
    }
    const std::vector<Hash> hashes = keccak256_each(messages);
    for (size_t i = 0; i < batch.size(); ++i) {
        if (keys[i]) signers[i] = address_in(hashes[i]);
    }
    return signers;
}

}  // namespace chainkeep
