#include <numeric>

#include "codec/fastlz.hpp"
#include "execution/derived_fields.hpp"
#include "support.hpp"

namespace chainkeep::execution {
namespace {

/// The sizes are those of op-geth's tests.
TEST(FastLz, LongRunsShrinkAsInOtherClients) {
    EXPECT_EQ(fastlz_size({}), 0);
    EXPECT_EQ(fastlz_size(std::vector<uint8_t>(1000, 0)), 21);
    EXPECT_EQ(fastlz_size(std::vector<uint8_t>(1000, 1)), 21);
}

TEST(FastLz, BytesThatNeverRepeatGrowByOneInThirtyTwo) {
    std::vector<uint8_t> bytes(65);
    std::ranges::iota(bytes, uint8_t{0});
    EXPECT_EQ(fastlz_size(ByteView(bytes).first(64)), 66);
    EXPECT_EQ(fastlz_size(bytes), 68);
}

std::string blob_fee(uint64_t chain_id, uint64_t timestamp, uint64_t excess) {
    return Chain{chain_id}
        .blob_fee_rule_at(timestamp)
        .and_then([&](BlobFeeRule rule) { return blob_base_fee(excess, rule); })
        .transform(&Uint256::to_decimal)
        .value_or("unknown");
}

/// The fees are those of go-ethereum's tests.
TEST(BlobFee, StepsUpWhereOtherClientsDo) {
    constexpr uint64_t cancun = 1'710'338'135;
    EXPECT_EQ(blob_fee(1, cancun, 2'314'057), "1");
    EXPECT_EQ(blob_fee(1, cancun, 2'314'058), "2");
    EXPECT_EQ(blob_fee(1, cancun, 10 << 20), "23");
}

/// Each is the whole part of e to the power of the excess over the fork's fraction.
TEST(BlobFee, FollowsEachForkFromItsFirstSecond) {
    constexpr uint64_t excess = 30'000'000;
    EXPECT_EQ(blob_fee(1, 1'746'612'310, excess), "7991");
    EXPECT_EQ(blob_fee(1, 1'746'612'311, excess), "399");
    EXPECT_EQ(blob_fee(1, 1'765'290'071, excess), "36");
    EXPECT_EQ(blob_fee(1, 1'767'747'671, excess), "13");
    EXPECT_EQ(blob_fee(100, 1'767'747'671, 0), "1000000000");
}

TEST(BlobFee, IsUnknownOnOtherChainsInTheFarFutureAndPast256Bits) {
    EXPECT_EQ(blob_fee(56, 1'767'747'671, 0), "unknown");
    EXPECT_EQ(blob_fee(1, 4'000'000'000, 0), "unknown");
    EXPECT_EQ(blob_fee(1, 1'767'747'671, UINT64_MAX), "unknown");
}

}  // namespace
}  // namespace chainkeep::execution
