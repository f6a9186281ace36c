#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using Ranges = std::vector<Range>;

/// Three finalized chunks, with empty positions inside one and on both sides of a chunk's edge.
class Engine : public ToyTest {
  protected:
    Engine() { script = {.head = 44, .finalized = 29, .empty = {3, 9, 10}}; }

    Ranges with_status(std::string_view loader, Status status) {
        return store.coverage().with_status(loader, Stage::load, status).ranges();
    }

    /// The loader of each commit that has stored rows.
    std::vector<std::string> loaders_stored() const {
        std::vector<std::string> names;
        for (const std::string& commit : store.commits) {
            if (commit.contains("replace")) names.push_back(commit.substr(commit.rfind(' ') + 1));
        }
        return names;
    }
};

TEST_F(Engine, ASyncFillsEachLoaderAfterItsInputsUpToTheFinalizedBlock) {
    auto process = start();
    process.sync();

    expect_all({{0, 30}});
    EXPECT_THAT(loaders_stored(), ElementsAre("blocks", "blocks", "blocks", "rewards", "rewards", "rewards",
                                              "summaries", "summaries", "summaries", "steps", "steps", "steps"));
    EXPECT_EQ(process.source.fetched, (Ranges{{0, 10}, {10, 20}, {20, 30}}));
    // The first question only tells whether the node has pruned its history.
    EXPECT_EQ(process.source.asked, positions_in({{0, 1}, {0, 30}}));
    EXPECT_EQ(store.checkpoint("blocks"), (Checkpoint{"blocks", 0, 30, 30, 29}));
    for (const char* loader : {"rewards", "summaries", "steps"})
        EXPECT_EQ(store.checkpoint(loader), (Checkpoint{loader, 0, 30, 30}));
    EXPECT_EQ(store.recount(), store.coverage());
}

TEST_F(Engine, AnEmptyPositionHasNoBlockAndStillCountsAsDone) {
    start().sync({.start = 2, .end = 5});

    EXPECT_EQ(store.values("blocks"), (Values{{2, "a2"}, {4, "a4"}}));
    EXPECT_EQ(store.values("rewards"), (Values{{2, "a2"}, {3, "a2"}, {4, "a4"}}));
    EXPECT_EQ(store.values("summaries"), (Values{{2, "(a2)"}, {3, "(a2)"}, {4, "(a4)"}}));
    EXPECT_EQ(store.values("steps"), (Values{{2, ">a2"}, {3, "a2>a2"}, {4, "a2>a4"}}));
    EXPECT_EQ(with_status("blocks", Status::completed), (Ranges{{2, 5}}));
}

TEST_F(Engine, ASecondSyncAsksNothingAndCommitsNothing) {
    start().sync();
    store.commits.clear();

    auto second = start();
    second.sync();

    EXPECT_THAT(second.source.fetched, IsEmpty());
    EXPECT_THAT(second.source.asked, IsEmpty());
    EXPECT_THAT(store.commits, IsEmpty());
    EXPECT_THAT(store.refused, IsEmpty());
}

TEST_F(Engine, LoadingAndThenTransformingWithNoNodeGivesTheRowsOfASync) {
    start({.scope = {.raw = true}}).sync();
    EXPECT_EQ(store.values("raw_rewards"), states_in({{0, 30}}));
    for (const char* table : {"blocks", "rewards", "summaries", "steps"})
        EXPECT_THAT(store.values(table), IsEmpty()) << table;

    start({.has_node = false}).transform();

    expect_all({{0, 30}});
}

TEST_F(Engine, AWiderOptionFetchesAgainOnlyTheLoaderThatKnowsIt) {
    start().sync();

    auto wider = start({.scope = {true, true, wide_options}});
    wider.sync();

    EXPECT_THAT(wider.source.fetched, IsEmpty());
    EXPECT_THAT(wider.source.asked, testing::IsSupersetOf(positions_in({{0, 30}})));
    EXPECT_THAT(store.values("rewards", "note"), Each(Pair(testing::_, "wide")));
    expect_all({{0, 30}});
}

TEST_F(Engine, ANarrowerOptionFetchesNothingAndKeepsTheWiderRows) {
    start({.scope = {true, true, wide_options}}).sync();
    store.commits.clear();

    auto narrower = start();
    narrower.sync();

    EXPECT_THAT(narrower.source.asked, IsEmpty());
    EXPECT_THAT(store.commits, IsEmpty());
    EXPECT_THAT(store.values("rewards", "note"), Each(Pair(testing::_, "wide")));
    expect_all({{0, 30}});
}

class NewerLoader : public Engine, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Engine, NewerLoader, testing::Values("blocks", "rewards", "summaries", "steps"),
                         [](const auto& info) { return info.param; });

TEST_P(NewerLoader, DerivesItsRowsAgainOnceWithNoNode) {
    start().sync();
    store.commits.clear();

    start({.has_node = false, .newer = GetParam()}).transform();
    EXPECT_EQ(std::ranges::count(loaders_stored(), GetParam()), 3);
    EXPECT_THAT(store.values(GetParam(), "note"), Each(Pair(testing::_, "v2")));
    expect_all({{0, 30}});

    store.commits.clear();
    start({.has_node = false, .newer = GetParam()}).transform();
    EXPECT_THAT(store.commits, IsEmpty());
}

TEST_F(Engine, ARowThatLooksBackIsDerivedAgainWhenAnInputIsAddedBeforeIt) {
    start().sync({.start = 20, .end = 30});
    EXPECT_THAT(store.values("steps"), Contains(Pair(20, ">a20")));

    start({.loaders = {"blocks", "rewards"}}).sync({.start = 0, .end = 6});
    EXPECT_EQ(with_status("steps", Status::completed), (Ranges{{21, 30}}));

    start().sync({.start = 0, .end = 6});
    EXPECT_THAT(store.values("steps"), Contains(Pair(20, "a5>a20")));
    expect_all({{0, 6}, {20, 30}});
}

TEST_F(Engine, PrunedBlocksAreMarkedOnceAndAreAFailureOnlyWhenAskedFor) {
    start().sync({.start = 0, .end = 10});
    script.oldest_block = 20;

    start().sync();
    EXPECT_EQ(with_status("blocks", Status::unavailable), (Ranges{{10, 20}}));
    EXPECT_THAT(store.commits, Contains("mark blocks").Times(1));
    expect_all({{0, 10}, {20, 30}});

    store.commits.clear();
    auto later = start();
    later.sync();
    EXPECT_REFUSED(later.sync({.start = 0}), GaveUp, "this node has no blocks before block 20");
    EXPECT_THAT(later.source.fetched, IsEmpty());
    EXPECT_THAT(store.commits, IsEmpty());
}

TEST_F(Engine, PrunedRepliesAreMarkedOnceAndAreAFailureOnlyWhenAskedFor) {
    script.oldest_reply = 15;

    start().sync();
    EXPECT_EQ(with_status("rewards", Status::unavailable), (Ranges{{0, 15}}));
    expect_blocks({{0, 30}});
    expect_others({{15, 30}});

    store.commits.clear();
    auto later = start();
    later.sync();
    EXPECT_THAT(later.source.asked, IsEmpty());
    EXPECT_THAT(store.commits, IsEmpty());

    EXPECT_REFUSED(later.sync({.start = 0}), GaveUp, "rewards is unavailable for 15 of blocks 0 to 14");
    EXPECT_THAT(store.commits, Contains("mark rewards").Times(0));
}

TEST_F(Engine, WhatWasPrunedIsFilledWhenAskedOfANodeThatHasIt) {
    script.oldest_reply = 15;
    start().sync();

    script.oldest_reply = 0;
    start().sync({.start = 0});

    EXPECT_THAT(with_status("rewards", Status::unavailable), IsEmpty());
    expect_all({{0, 30}});
}

TEST_F(Engine, AFailedPieceOfTheChainIsRecordedAndTheRestIsDone) {
    script.failing_blocks = {14, 15};
    EXPECT_REFUSED(start().sync(), GaveUp, "blocks 10 to 19 failed: the node is down");
    EXPECT_EQ(with_status("blocks", Status::failed), (Ranges{{10, 20}}));
    EXPECT_EQ(store.checkpoint("blocks")->next, 10);
    expect_all({{0, 10}, {20, 30}});

    script.failing_blocks = {};
    auto next = start();
    next.sync();
    EXPECT_EQ(next.source.fetched, (Ranges{{10, 20}}));
    EXPECT_THAT(with_status("blocks", Status::failed), IsEmpty());
    EXPECT_EQ(store.checkpoint("blocks")->next, 30);
    expect_all({{0, 30}});
}

TEST_F(Engine, AFailedPieceOfAFetchedLoaderIsRecordedAndTheRestIsDone) {
    script.failing_replies = {14, 15};
    EXPECT_REFUSED(start().sync(), GaveUp, "rewards: blocks 10 to 19 failed: the node is down");
    EXPECT_EQ(with_status("rewards", Status::failed), (Ranges{{10, 20}}));
    expect_blocks({{0, 30}});
    expect_others({{0, 10}, {20, 30}});

    script.failing_replies = {};
    auto next = start();
    next.sync();
    EXPECT_EQ(next.source.asked, positions_in({{10, 20}}));
    expect_all({{0, 30}});
}

}  // namespace
}  // namespace chainkeep::test
