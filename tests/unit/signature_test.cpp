#include "codec/signature.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <secp256k1_recovery.h>

#include "codec/hash.hpp"
#include "codec/hex.hpp"
#include "codec/kernels/kernels.hpp"

namespace chainkeep {
namespace {

using Batch = std::vector<SignedDigest>;

constexpr std::string_view order = "0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141";
constexpr std::string_view lambda = "0x5363ad4cc05c30e0a5261c028812645a122e22ea20816678df02967c1b23bd72";

std::optional<PublicKey> expected_key(const SignedDigest& input) {
    const auto& [y_parity, r, s] = input.signature;
    const std::array compact{r.big_endian, s.big_endian};
    const secp256k1_context* context = secp256k1_context_static;
    secp256k1_ecdsa_recoverable_signature parsed;
    secp256k1_pubkey key;
    if (y_parity > 1 ||
        secp256k1_ecdsa_recoverable_signature_parse_compact(
            context, &parsed, reinterpret_cast<const uint8_t*>(&compact), static_cast<int>(y_parity)) == 0 ||
        secp256k1_ecdsa_recover(context, &key, &parsed, input.digest.data()) == 0) {
        return std::nullopt;
    }
    FixedBytes<65> point;
    size_t size = point.size();
    secp256k1_ec_pubkey_serialize(context, point.data(), &size, &key, SECP256K1_EC_UNCOMPRESSED);
    PublicKey coordinates;
    std::copy(point.begin() + 1, point.end(), coordinates.begin());
    return coordinates;
}

std::optional<Address> expected_signer(const SignedDigest& input) {
    return expected_key(input).transform([](const PublicKey& key) {
        const Hash hash = keccak256(key);
        Address address;
        std::copy(hash.end() - address.size(), hash.end(), address.begin());
        return address;
    });
}

std::string describe(const SignedDigest& input) {
    return fmt::format("digest {}, y_parity {}, r {}, s {}", to_hex(input.digest), input.signature.y_parity,
                       to_hex(input.signature.r.big_endian), to_hex(input.signature.s.big_endian));
}

void expect_same_signers(const Batch& batch) {
    const auto signers = recover_signers(batch);
    ASSERT_EQ(signers.size(), batch.size());
    for (size_t i = 0; i < batch.size(); ++i) ASSERT_EQ(signers[i], expected_signer(batch[i])) << describe(batch[i]);

    // A processor with wider lanes did not use those of AVX2 above.
    const auto recover_keys = kernels_up_to(InstructionSet::avx2).recover_keys;
    if (recover_keys == vector_kernels().recover_keys) return;
    const auto keys = recover_keys(batch);
    for (size_t i = 0; i < batch.size(); ++i) {
        ASSERT_TRUE(!keys[i] || keys[i] == expected_key(batch[i])) << describe(batch[i]);
    }
}

Uint256 times(Uint256 a, const Uint256& b) {
    EXPECT_TRUE(secp256k1_ec_seckey_tweak_mul(secp256k1_context_static, a.big_endian.data(), b.big_endian.data()));
    return a;
}

Uint256 negative(Uint256 a) {
    EXPECT_TRUE(secp256k1_ec_seckey_negate(secp256k1_context_static, a.big_endian.data()));
    return a;
}

Uint256 plus(const Uint256& a, uint64_t b) {
    return a.saturating_add(Uint256::of(b));
}

Uint256 power_of_two(int exponent) {
    Uint256 power;
    power.big_endian[31 - exponent / 8] = static_cast<uint8_t>(1 << exponent % 8);
    return power;
}

/// The signature whose key is `point_factor * R + generator_factor * G`, where R is `nonce * G`.
SignedDigest signature_of_sum(const Uint256& nonce, const Uint256& point_factor, const Uint256& generator_factor) {
    static const std::unique_ptr<secp256k1_context, void (*)(secp256k1_context*)> context(
        secp256k1_context_create(SECP256K1_CONTEXT_NONE), secp256k1_context_destroy);
    secp256k1_pubkey point;
    EXPECT_TRUE(secp256k1_ec_pubkey_create(context.get(), &point, nonce.big_endian.data()));
    FixedBytes<33> compressed;
    size_t size = compressed.size();
    secp256k1_ec_pubkey_serialize(context.get(), compressed.data(), &size, &point, SECP256K1_EC_COMPRESSED);
    const Uint256 r = Uint256::from_big_endian(ByteView(compressed).subspan(1));
    return {negative(times(generator_factor, r)).big_endian, {compressed[0] & 1U, r, times(point_factor, r)}};
}

class Signatures : public testing::Test {
  protected:
    Uint256 random_number() { return {std::bit_cast<Hash>(std::array{random_(), random_(), random_(), random_()})}; }

    /// Long runs of ones and zeros find the carries that uniform bits never do.
    Uint256 streaky_number() {
        Uint256 number;
        bool ones = random_() % 2 == 0;
        for (size_t bit = 0; bit < 256; ones = !ones) {
            for (const size_t end = std::min<size_t>(256, bit + 1 + random_() % 80); bit < end; ++bit) {
                if (ones) number.big_endian[bit / 8] |= static_cast<uint8_t>(0x80 >> bit % 8);
            }
        }
        return number;
    }

    /// Half have a high `s`.
    SignedDigest ordinary() {
        FixedBytes<33> compressed{2};
        secp256k1_pubkey point;
        Uint256 r;
        do {
            r = random_number();
            std::copy_n(r.big_endian.begin(), 32, compressed.begin() + 1);
        } while (secp256k1_ec_pubkey_parse(secp256k1_context_static, &point, compressed.data(), 33) == 0);
        return {random_number().big_endian, {random_() % 2, r, random_number()}};
    }

    SignedDigest of_any_kind() {
        const auto scalar = [&] { return std::clamp(streaky_number(), one_, minus_one_); };
        switch (random_() % 16) {
            case 0: return {random_number().big_endian, {random_() % 3, random_number(), random_number()}};
            case 1:
            case 2: return {streaky_number().big_endian, {random_() % 2, streaky_number(), streaky_number()}};
            case 3: return signature_of_sum(scalar(), scalar(), scalar());
            default: return ordinary();
        }
    }

    Batch mixed_batch(size_t size) {
        Batch batch(size);
        for (SignedDigest& input : batch) input = of_any_kind();
        return batch;
    }

    const Uint256 one_ = Uint256::of(1);
    const Uint256 minus_one_ = negative(one_);

  private:
    std::mt19937_64 random_{8};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

TEST_F(Signatures, OfEveryKindGiveWhatLibsecp256k1Gives) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment meanwhile.
    const size_t count = std::getenv("CHAINKEEP_TEST_FULL_SIZE") != nullptr ? 1'000'000 : 2'000;
    constexpr size_t batch_size = 250;
    for (size_t done = 0; done < count && !HasFailure(); done += batch_size)
        expect_same_signers(mixed_batch(batch_size));
}

TEST_F(Signatures, ComeInBatchesOfAnySize) {
    for (size_t size = 0; size <= 33; ++size) expect_same_signers(mixed_batch(size));
    expect_same_signers(Batch(9));
    expect_same_signers(Batch(9, ordinary()));
}

TEST_F(Signatures, CanBeRecoveredOneByOne) {
    for (const SignedDigest& input : mixed_batch(50)) {
        EXPECT_EQ(recover_signer(input.digest, input.signature), expected_signer(input)) << describe(input);
    }
}

TEST_F(Signatures, MayHoldNumbersAtAndPastTheirLimits) {
    const Uint256 n = Uint256::from_hex(order);
    const Uint256 p = Uint256::from_hex("0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f");
    const Uint256 largest = n.saturating_add(n);
    // 1 and n - 2 are the x of a point; 5 and n - 1 are not.
    const std::vector<Uint256> edges{{},         one_,       Uint256::of(5), negative(Uint256::of(2)),
                                     minus_one_, n,          plus(n, 1),     plus(n, 2),
                                     p,          plus(p, 1), largest,        ordinary().signature.r};
    Batch batch;
    for (const Uint256& r : edges) {
        for (const Uint256& s : edges) {
            for (const Uint256& digest : edges) {
                for (const uint64_t y_parity : {0, 1}) batch.push_back({digest.big_endian, {y_parity, r, s}});
            }
        }
    }
    expect_same_signers(batch);
}

TEST_F(Signatures, WithABadParityHaveNoSigner) {
    Batch batch;
    for (const uint64_t y_parity : {2ULL, 3ULL, 4ULL, 27ULL, 1ULL << 32, ~0ULL}) {
        batch.push_back(ordinary());
        batch.back().signature.y_parity = y_parity;
    }
    EXPECT_THAT(recover_signers(batch), testing::Each(std::nullopt));
}

TEST_F(Signatures, MaySumToInfinityOrToADoubling) {
    Batch batch;
    for (int i = 0; i < 20; ++i) {
        const Uint256 nonce = random_number();
        const Uint256 factor = random_number();
        batch.push_back(signature_of_sum(nonce, factor, negative(times(nonce, factor))));
        EXPECT_FALSE(expected_key(batch.back()));
        batch.push_back(signature_of_sum(nonce, factor, times(nonce, factor)));
        batch.push_back(ordinary());
    }
    expect_same_signers(batch);
}

TEST_F(Signatures, MayMeetSpecialCasesOnTheWayWhenRIsASmallMultipleOfG) {
    const Uint256 cube_root = Uint256::from_hex(lambda);
    std::vector<Uint256> factors;
    for (const Uint256& factor : {one_, Uint256::of(2), Uint256::of(31), Uint256::of(2047), power_of_two(11),
                                  power_of_two(128), power_of_two(254), cube_root, plus(cube_root, 1)}) {
        factors.insert(factors.end(), {factor, negative(factor)});
    }
    Batch batch;
    for (const Uint256& nonce : {one_, minus_one_, Uint256::of(2), Uint256::of(3)}) {
        for (const Uint256& point_factor : factors) {
            for (const Uint256& factor : factors) batch.push_back(signature_of_sum(nonce, point_factor, factor));
        }
    }
    expect_same_signers(batch);
}

TEST_F(Signatures, ThatAreOrdinaryNeverLeaveTheLanesWhateverTheirNeighbours) {
    if (vector_kernels().recover_keys == nullptr) GTEST_SKIP() << "this processor has no lanes for signatures";
    const std::array declined{
        SignedDigest{},
        SignedDigest{{}, {0, Uint256::of(5), one_}},
        signature_of_sum(one_, one_, minus_one_),
        // The lowest digit of 1 is -2047, so the first addition from the generator's table is a doubling.
        signature_of_sum(one_, negative(Uint256::of(2047)), one_),
    };
    constexpr size_t stride = 25;
    Batch batch(1000);
    for (size_t i = 0; i < batch.size(); ++i) {
        batch[i] = i % stride == 0 ? declined[i / stride % declined.size()] : ordinary();
    }
    const auto best_keys = vector_kernels().recover_keys(batch);
    const auto avx2_keys = kernels_up_to(InstructionSet::avx2).recover_keys(batch);
    for (size_t i = 0; i < batch.size(); ++i) {
        const auto expected = i % stride == 0 ? std::nullopt : expected_key(batch[i]);
        ASSERT_EQ(best_keys[i], expected) << describe(batch[i]);
        ASSERT_EQ(avx2_keys[i], expected) << describe(batch[i]);
    }
}

}  // namespace
}  // namespace chainkeep
