#include "consensus/reward_checks.hpp"

#include "checks.hpp"
#include "support.hpp"

namespace chainkeep::consensus {
namespace {

void check_seats(const std::vector<int64_t>& rewards, uint64_t seats, uint64_t signers) {
    std::map<uint64_t, int64_t> by_validator;
    for (const int64_t reward : rewards) by_validator.emplace(by_validator.size(), reward);
    check_sync_rewards(by_validator, seats, signers);
}

TEST(SyncRewards, MayComeFromSeveralSeatsOrFromABalanceThatHasRunOut) {
    EXPECT_NO_THROW(check_seats({70, 70, 70, -70}, 4, 3));
    EXPECT_NO_THROW(check_seats({140, 140}, 4, 4));
    EXPECT_NO_THROW(check_seats({140, 0}, 4, 3));
    EXPECT_NO_THROW(check_seats({70, 70, 70, -12}, 4, 3));
    EXPECT_NO_THROW(check_seats({-140, -140}, 4, 0));
}

TEST(SyncRewards, AreRefusedUnlessTheSeatsAreEqualAndSignedAsTheBlockSays) {
    for (const std::vector<int64_t>& rewards : std::vector<std::vector<int64_t>>{
             {70, 71, 69, -70}, {70, 70, 70, 70}, {70, 70, -70, -70}, {70, 70, 70, -140}, {70, 70, 70}, {0, 0, 0, 0}})
        EXPECT_REFUSED(check_seats(rewards, 4, 3), BadData, "not those of 4 equal seats");
    EXPECT_REFUSED(check_seats({-70, -71, -70, -70}, 4, 0), BadData, "not those of 4 equal seats");
}

void check_head_reward(int64_t ideal_of_32, int64_t earned) {
    const ValidatorFilter everyone;
    const ChainSpec& spec = fuzz::devnet_spec();
    const auto check = check_attestation_rewards({spec.start_of(Fork::electra), spec, everyone, {}});
    check->add(JsonDocument(fmt::format(R"({{"head":"{}","source":"0","target":"0"}})", earned)).root());
    check->finish(
        JsonDocument(
            fmt::format(
                R"({{"ideal_rewards":[{{"effective_balance":"32000000000","head":"{}","source":"0","target":"0"}}]}})",
                ideal_of_32))
            .root());
}

TEST(AttestationRewards, FitTheIdealOfAnyEffectiveBalanceThoughOnlyOneIsListed) {
    // By the spec, increments * base reward per increment * weight * participation, rounded down once.
    const auto by_spec = [](int64_t increments) { return increments * 343 * 14 * 987 / (int64_t{1000} * 64); };
    for (int64_t increments = 1; increments <= 2048; ++increments)
        EXPECT_NO_THROW(check_head_reward(by_spec(32), by_spec(increments))) << increments;
    for (const int64_t wrong : {by_spec(32) + 5, by_spec(32) - 5, by_spec(2100)})
        EXPECT_REFUSED(check_head_reward(by_spec(32), wrong), BadData, "does not fit the ideal");
    EXPECT_REFUSED(check_head_reward(0, 1), BadData, "does not fit the ideal");
}

}  // namespace
}  // namespace chainkeep::consensus
