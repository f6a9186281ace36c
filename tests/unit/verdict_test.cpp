#include "monitor/verdict.hpp"

#include "support.hpp"

namespace chainkeep {
namespace {

using enum Verdict::State;

constexpr Timestamp now{1000};

Notice follower(Layer layer = Layer::consensus) {
    return {.writer = fmt::format("host:1 ({})", name_of(layer)),
            .layer = layer,
            .posted_at = {990},
            .valid_until = {1080},
            .intent = {all_positions, {"blocks"}, /*fetches=*/true, /*derives=*/true, /*follows=*/true},
            .caught_up = true,
            .nodes = {{"http://node"}}};
}

Notice backfill(Headway headway, Layer layer = Layer::consensus) {
    Notice notice = follower(layer);
    notice.intent.follows = notice.caught_up = false;
    notice.headway = std::move(headway);
    return notice;
}

Notice with_nodes(Notice notice, const std::vector<NodeState>& states) {
    notice.nodes.clear();
    for (const NodeState state : states) notice.nodes.push_back({"http://node", state, std::string(name_of(state))});
    notice.nodes_out_since = {400};
    return notice;
}

Verdict judge(const std::vector<Notice>& notices, size_t faults = 0) {
    return verdict_of(notices, {Layer::consensus}, faults, now);
}

TEST(Verdict, AStoreWithNoWriterIsFineUnlessItHasFaults) {
    EXPECT_EQ(judge({}).title(), "no writer");
    EXPECT_TRUE(judge({}).is_ok());
    EXPECT_EQ(judge({}, 1).title(), "1 fault");
    EXPECT_EQ(judge({follower()}, 3).title(), "3 faults");
    EXPECT_FALSE(judge({follower()}, 3).is_ok());
}

TEST(Verdict, InSyncNamesALayerThatNothingFollows) {
    EXPECT_EQ(judge({follower()}).state, in_sync);
    EXPECT_EQ(judge({follower()}).detail, "");
    EXPECT_EQ(verdict_of({follower()}, {Layer::consensus, Layer::execution}, 0, now).detail,
              "nothing follows the execution layer");
}

TEST(Verdict, ATransformerAloneIsNotInSync) {
    Notice transformer = follower();
    transformer.intent.fetches = false;
    EXPECT_EQ(judge({transformer}).state, no_writer);
    EXPECT_EQ(judge({transformer, follower()}).state, in_sync);
    transformer.caught_up = false;
    EXPECT_EQ(judge({transformer, follower()}).state, catching_up);
}

TEST(Verdict, CatchingUpAddsTheCountsAndTakesTheLongestTime) {
    const Notice slots = backfill({"slots", 10, 40, 30});
    const Verdict both = judge({follower(), slots, backfill({"blocks", 5, 60, 7500}, Layer::execution)});
    EXPECT_EQ(both.state, catching_up);
    EXPECT_TRUE(both.is_ok());
    EXPECT_EQ(both.detail, "10 of 40 slots, 30s left; 5 of 60 blocks, 2h05m left");
    const Headway sum = both.headway.value();
    EXPECT_EQ(std::tuple(sum.done, sum.total, sum.seconds_left), std::tuple(15U, 100U, 7500U));
    EXPECT_EQ(judge({backfill({"blocks", 0, 60}), slots}).headway.value().seconds_left, std::nullopt);
}

TEST(Verdict, TroubleWithTheNodesComesBeforeTheStallAndTheFaultsThatItCauses) {
    Notice notice = with_nodes(follower(), {NodeState::unreachable});
    EXPECT_FALSE(judge({notice}).is_stalled);
    notice.stall = {{410}, "the head"};
    const Verdict verdict = judge({follower(Layer::execution), notice}, 2);
    EXPECT_EQ(verdict.state, node_unreachable);
    EXPECT_EQ(verdict.since, Timestamp{400});
    EXPECT_EQ(verdict.faults, 2U);
    EXPECT_TRUE(verdict.is_stalled);
    EXPECT_FALSE(verdict.is_ok());
}

TEST(Verdict, ASyncingNodeHoldsUpAFollowerButNotABackfill) {
    const std::vector states{NodeState::unreachable, NodeState::syncing};
    EXPECT_EQ(judge({with_nodes(follower(), states)}).state, node_syncing);
    EXPECT_EQ(judge({with_nodes(follower(), states)}).detail, "unreachable; syncing");
    EXPECT_EQ(judge({with_nodes(backfill({"slots", 1, 2}), states)}).state, catching_up);
}

TEST(Verdict, AWriterThatCompletesNothingOrIsFrozenIsStalled) {
    Notice stuck = follower();
    stuck.stall = {{300}, "the head"};
    EXPECT_EQ(judge({stuck}).state, stalled);
    EXPECT_EQ(judge({stuck}).since, Timestamp{300});

    EXPECT_EQ(verdict_of({follower()}, {}, 0, {1080}).state, in_sync);
    // What it last said of its nodes is as old as the rest.
    const Verdict frozen = verdict_of({with_nodes(follower(), {NodeState::syncing})}, {}, 0, {1081});
    EXPECT_EQ(frozen.state, stalled);
    EXPECT_EQ(frozen.since, Timestamp{990});
    EXPECT_TRUE(frozen.is_stalled);
}

TEST(Verdict, OnlyAllIsAHundredPercent) {
    EXPECT_EQ(percent_of(9'999'999, 10'000'000), 99.9);
    EXPECT_EQ(percent_of(7, 7), 100);
}

TEST(Notice, IsReadAsItWasWritten) {
    Notice notice = with_nodes(backfill({"slots", 1, 2, 3}, Layer::execution), {NodeState::forked});
    notice.nodes[0].detail = "it said \"no\"\n";
    notice.stall = {{300}, "its range"};
    notice.head = 77;
    notice.intent.options = {{"snapshots", "epoch"}};
    for (const Notice& written : {notice, follower()}) {
        EXPECT_THAT(written.text(), testing::Not(testing::HasSubstr("\n")));
        EXPECT_EQ(Notice::parse(written.text()).value().text(), written.text());
    }
}

TEST(Notice, OnlyEachWritersNewestCountsAndOtherTextIsPassedOver) {
    Notice newer = follower();
    newer.number = 2;
    const auto found = current_notices(Layer::consensus, {"", "[1]", newer.text(), follower().text(), R"({"a":1})"});
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(found[0].number, 2U);
}

}  // namespace
}  // namespace chainkeep
