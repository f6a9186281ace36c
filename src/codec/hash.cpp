#include "codec/hash.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include <openssl/evp.h>

#include "base/error.hpp"
#include "codec/kernels/kernels.hpp"

namespace chainkeep {

namespace {

/// One of OpenSSL's digests, which use the processor's hash instructions where it has them.
class Hasher {
  public:
    explicit Hasher(const char* algorithm) : algorithm_(EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free) {
        if (!algorithm_) throw Error("OpenSSL does not provide {}", algorithm);
    }

    Hash operator()(std::initializer_list<ByteView> parts) {
        check(EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr));
        for (const ByteView part : parts) check(EVP_DigestUpdate(context_.get(), part.data(), part.size()));
        Hash digest;
        check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
        return digest;
    }

  private:
    static void check(int result) {
        if (result != 1) throw Error("OpenSSL failed to hash");
    }

    std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

Hash sha256(ByteView message) {
    thread_local Hasher hasher("SHA2-256");
    return hasher({message});
}

Hash keccak256(std::initializer_list<ByteView> parts) {
    thread_local Hasher hasher("KECCAK-256");
    return hasher(parts);
}

void sha256_pairs(std::span<const HashPair> pairs, std::span<Hash> nodes) {
    while (pairs.size() >= vector_kernels().fewest_for_sha256 && vector_kernels().sha256_pairs != nullptr) {
        const size_t count = std::min(pairs.size(), VectorKernels::sha256_width);
        vector_kernels().sha256_pairs(pairs.first(count), nodes);
        pairs = pairs.subspan(count);
    }
    if (vector_kernels().sha256_pairs_in_turn != nullptr) return vector_kernels().sha256_pairs_in_turn(pairs, nodes);
    for (const HashPair& pair : pairs) {
        nodes[pair.parent] = sha256(std::bit_cast<FixedBytes<64>>(std::array{nodes[pair.left], nodes[pair.right]}));
    }
}

std::vector<Hash> keccak256_each(std::span<const ByteView> messages) {
    std::vector<Hash> digests(messages.size());
    if (messages.size() >= vector_kernels().fewest_for_keccak256 && vector_kernels().keccak256_each != nullptr) {
        vector_kernels().keccak256_each(messages, digests);
    } else {
        std::ranges::transform(messages, digests.begin(), [](ByteView message) { return keccak256(message); });
    }
    return digests;
}

}  // namespace chainkeep
