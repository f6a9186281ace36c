// The AVX2 routines, called directly so that a processor with wider lanes tests them too.

#ifdef __x86_64__
#include <cmath>
#include <memory>
#include <random>

#include <gmock/gmock.h>
#include <openssl/bn.h>

#include "codec/kernels/field_avx2.hpp"
#include "codec/kernels/kernels.hpp"

namespace chainkeep::signature_lanes::avx2 {
namespace {

/// A number modulo p, by OpenSSL's arithmetic.
class Residue {
  public:
    explicit Residue(const Limbs& limbs) {
        for (size_t i = limb_count; i > 0; --i) {
            BN_lshift(value_.get(), value_.get(), limb_bits);
            const double limb = limbs[i - 1];
            (limb < 0 ? BN_sub_word : BN_add_word)(value_.get(), static_cast<uint64_t>(std::abs(limb)));
        }
    }

    Residue operator*(const Residue& other) const {
        Residue product(Limbs{});
        BN_mul(product.value_.get(), value_.get(), other.value_.get(), context());
        return product;
    }

    Words words() const {
        const Number p(BN_new(), BN_free);
        BN_set_bit(p.get(), 256);
        BN_sub_word(p.get(), (uint64_t{1} << 32) + 977);
        const Number remainder(BN_new(), BN_free);
        BN_nnmod(remainder.get(), value_.get(), p.get(), context());
        Words words{};
        BN_bn2lebinpad(remainder.get(), reinterpret_cast<uint8_t*>(words.data()), sizeof words);
        return words;
    }

  private:
    using Number = std::unique_ptr<BIGNUM, void (*)(BIGNUM*)>;

    static BN_CTX* context() {
        static const std::unique_ptr<BN_CTX, void (*)(BN_CTX*)> shared(BN_CTX_new(), BN_CTX_free);
        return shared.get();
    }

    Number value_{BN_new(), BN_free};
};

using Numbers = std::array<Limbs, width>;

/// Sets the limbs as they are, without a carry.
LANES Field in_lanes(const Numbers& numbers) {
    Field field(Words{});
    for (size_t lane = 0; lane < width; ++lane) field.set(lane, numbers[lane]);
    return field;
}

LANES void expect_limbs_within(const Loose& number, double bound) {
    FOR_EACH_LIMB {
        for (size_t lane = 0; lane < 4; ++lane) EXPECT_LE(std::abs(number.limbs[group][i][lane]), bound);
    }
}

LANES void expect_value(const Field& number, size_t lane, const Residue& expected) {
    const Field reduced = canonical(number);
    const Words words = expected.words();
    EXPECT_EQ(reduced.get(lane), to_limbs(words));
    EXPECT_EQ(from_limbs(reduced.get(lane)), words);
    EXPECT_EQ(static_cast<uint64_t>(parity(reduced)[lane]), words[0] % 2);
    EXPECT_EQ(is_zero(number)[lane] != 0, words == Words{});
}

LANES void expect_right_products(const Numbers& a, const Numbers& b) {
    const Loose product = in_lanes(a) * in_lanes(b);
    const Loose squared = square(in_lanes(a));
    expect_limbs_within(product, 10 * radix);
    expect_limbs_within(squared, 10 * radix);
    for (size_t lane = 0; lane < width; ++lane) {
        expect_value(product, lane, Residue(a[lane]) * Residue(b[lane]));
        expect_value(squared, lane, Residue(a[lane]) * Residue(a[lane]));
    }
}

LANES void expect_right_carries(const Numbers& numbers) {
    const Field uncarried = in_lanes(numbers);
    const Field carried(static_cast<const Loose&>(uncarried));
    expect_limbs_within(carried, radix);
    for (size_t lane = 0; lane < width; ++lane) expect_value(carried, lane, Residue(numbers[lane]));
}

LANES void expect_right_remainders(const Numbers& numbers) {
    for (size_t lane = 0; lane < width; ++lane) expect_value(in_lanes(numbers), lane, Residue(numbers[lane]));
}

class Avx2Lanes : public testing::Test {
  protected:
    void SetUp() override {
        if (kernels_.recover_keys == nullptr) GTEST_SKIP() << "this processor has no AVX2 with FMA";
    }

    /// Limbs at or near `bound`, a tie in rounding, or zero. Those of the first two lanes are all at the bound.
    Numbers extreme_numbers(double bound) {
        Numbers numbers;
        for (Limbs& limbs : numbers) {
            for (double& limb : limbs) {
                const auto slack = static_cast<double>(random_() % (uint64_t{1} << random_() % limb_bits));
                const std::array sizes{bound, bound - slack, bound - radix / 2, radix / 2 + slack, slack, 0.0};
                limb = sizes[random_() % sizes.size()] * (random_() % 2 == 0 ? 1 : -1);
            }
        }
        numbers[0].fill(bound);
        numbers[1].fill(random_() % 2 == 0 ? -bound : bound - 1);
        return numbers;
    }

    const VectorKernels kernels_ = kernels_up_to(InstructionSet::avx2);
    std::mt19937_64 random_{8};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

constexpr int rounds = 200;

TEST_F(Avx2Lanes, MultiplyLimbsAtTheirBound) {
    for (int i = 0; i < rounds && !HasFailure(); ++i) {
        expect_right_products(extreme_numbers(radix), extreme_numbers(radix));
    }
}

TEST_F(Avx2Lanes, CarryLimbsAtTheirBound) {
    for (int i = 0; i < rounds && !HasFailure(); ++i) expect_right_carries(extreme_numbers(0x1p50));
}

TEST_F(Avx2Lanes, ReduceNumbersNextToEachMultipleOfHalfOfP) {
    for (int halves = -8; halves <= 8; ++halves) {
        Numbers numbers{};
        for (size_t lane = 0; lane < width; ++lane) {
            numbers[lane].front() = std::floor(-halves * wraparound / 2) + static_cast<double>(lane) - 4;
            numbers[lane].back() = halves * last_radix / 2;
        }
        expect_right_remainders(numbers);
    }
}

TEST_F(Avx2Lanes, HashMessagesOfEveryLengthAsOpenSslDoes) {
    std::vector<uint8_t> noise(2000);
    for (uint8_t& byte : noise) byte = static_cast<uint8_t>(random_());
    std::vector<ByteView> messages{noise};
    for (size_t size = 0; size < 300; ++size) messages.push_back(ByteView(noise).subspan(size, size));
    for (const size_t count : std::to_array<size_t>({1, 2, 3, 4, 5, messages.size()})) {
        std::vector<Hash> digests(count);
        kernels_.keccak256_each(std::span(messages).first(count), digests);
        for (size_t i = 0; i < count; ++i) ASSERT_EQ(digests[i], keccak256(messages[i])) << messages[i].size();
    }
}

TEST_F(Avx2Lanes, HashPairsInTurnAsOpenSslDoes) {
    if (kernels_.sha256_pairs_in_turn == nullptr) GTEST_SKIP() << "this processor has no SHA instructions";
    std::vector<Hash> nodes(100);
    for (Hash& node : nodes) std::ranges::generate(node, [&] { return static_cast<uint8_t>(random_()); });
    std::vector<HashPair> pairs;
    for (uint32_t count = 1; count < 20; ++count) {
        pairs.push_back({count, 40 - count, 50 + count});
        kernels_.sha256_pairs_in_turn(pairs, nodes);
        for (const auto [left, right, parent] : pairs) {
            const auto children = std::bit_cast<FixedBytes<64>>(std::array{nodes[left], nodes[right]});
            ASSERT_EQ(std::exchange(nodes[parent], {}), sha256(children)) << count;
        }
    }
}

}  // namespace
}  // namespace chainkeep::signature_lanes::avx2
#endif
