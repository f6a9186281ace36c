#include "engine/repair/maintenance.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/fill.hpp"
#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::Pair;

constexpr const char* whole_reorg = "clear rewards, clear summaries, clear steps, replace blocks";
const ToyFlags only_blocks{.loaders = {"blocks"}};

/// Four chunks, of which two are finalized.
class EngineReorg : public ToyTest {
  protected:
    EngineReorg() { script = {.head = 39, .finalized = 19, .empty = {35}}; }

    /// Stores all the blocks, and the other loaders' rows but for the last chunk.
    void store_all_but_the_last_chunk(const Scope& scope = ToyFlags().scope) {
        start({.scope = scope}).sync({.start = 0, .end = 30});
        start({.scope = scope, .loaders = {"blocks"}}).sync({.end = 40});
    }

    /// Unlike a sync, this never looks for a reorg itself, so only the store can stop a stale commit.
    static void fill_the_last_chunk(ToyProcess& worker) {
        fill_others(worker.indexer, {{30, 40}, worker.source.view().settled_end()}, {});
    }
};

TEST_F(EngineReorg, OneCommitReplacesTheBlocksAndClearsAllThatDependedOnThem) {
    start().sync({.end = 40});
    store.commits.clear();
    script.fork_at(27);
    script.empty = {28};

    start(only_blocks).reconcile();

    EXPECT_THAT(store.commits, ElementsAre(whole_reorg));
    expect_blocks({{0, 40}});
    expect_others({{0, 27}});
    EXPECT_EQ(store.values("reorgs", "start_block"), (Values{{1, "27"}}));
    for (const char* loader : {"rewards", "summaries", "steps"}) EXPECT_EQ(store.checkpoint(loader)->next, 27);

    auto next = start();
    next.sync({.end = 40});
    EXPECT_EQ(next.source.asked, positions_in({{27, 40}}));
    EXPECT_THAT(store.values("steps"), Contains(Pair(27, "a26>b27")));
    expect_all({{0, 40}});
}

TEST_F(EngineReorg, AShorterChainLeavesNoRowsAboveItsHead) {
    start().sync({.end = 40});
    store.commits.clear();
    script.fork_at(27);
    script.head = 28;

    start().reconcile();

    EXPECT_THAT(store.commits, ElementsAre(whole_reorg));
    expect_blocks({{0, 29}});
    expect_others({{0, 27}});
}

TEST_F(EngineReorg, AChainThatPartsBelowFinalityChangesNothing) {
    start().sync({.end = 40});
    store.commits.clear();
    script.fork_at(15);

    EXPECT_REFUSED(start().reconcile(), ChainParted, "the store has block 19 as finalized");
    EXPECT_THAT(store.commits, IsEmpty());
}

struct Race {
    const char* name;
    bool is_derived;
    Position new_head;

    friend std::ostream& operator<<(std::ostream& out, const Race& race) { return out << race.name; }
};

class PausedFetch : public EngineReorg, public testing::WithParamInterface<Race> {};
INSTANTIATE_TEST_SUITE_P(EngineReorg, PausedFetch,
                         testing::Values(Race{"ShorterChain", true, 36}, Race{"SameLength", true, 39},
                                         Race{"LongerChain", true, 44}, Race{"OnlyLoadedShorterChain", false, 36},
                                         Race{"OnlyLoadedSameLength", false, 39},
                                         Race{"OnlyLoadedLongerChain", false, 44}),
                         testing::PrintToStringParamName());

TEST_P(PausedFetch, StoresNothingOfReplacedBlocksAndPlansAgain) {
    const Scope scope{.raw = true, .derived = GetParam().is_derived};
    store_all_but_the_last_chunk(scope);
    Values before_second_try;
    store.pause_before("replace rewards", [&] {
        script.fork_at(33);
        script.head = GetParam().new_head;
        start({.scope = scope, .loaders = {"blocks"}}).sync({.end = script.head + 1});
        store.pause_before("replace rewards", [&] { before_second_try = store.values("raw_rewards"); });
    });

    auto worker = start({.scope = scope});
    fill_the_last_chunk(worker);

    const Position end = std::min<Position>(40, script.head + 1);
    EXPECT_THAT(store.refused, ElementsAre(EndsWith("replace rewards")));
    EXPECT_EQ(before_second_try, states_in({{0, 30}}));
    EXPECT_EQ(worker.source.asked, positions_in({{30, 40}, {30, end}}));
    start({.has_node = false}).transform();
    expect_blocks({{0, script.head + 1}});
    expect_others({{0, end}});
}

TEST_F(EngineReorg, BlocksAppendedMeanwhileDoNotMakeAPausedFetchStale) {
    script.head = 36;
    start(only_blocks).sync({.end = 37});
    start().sync({.end = 30});
    store.pause_before("replace rewards", [&] {
        script.head = 44;
        start(only_blocks).sync({.end = 45});
    });

    auto worker = start();
    fill_the_last_chunk(worker);

    EXPECT_THAT(store.refused, IsEmpty());
    EXPECT_EQ(worker.source.asked, positions_in({{30, 37}}));
    expect_blocks({{0, 45}});
    expect_others({{0, 37}});
}

TEST_F(EngineReorg, APausedDerivationStoresNothingOfInputsThatWereReplacedAndFetchedAgain) {
    store_all_but_the_last_chunk();
    store.pause_before("replace summaries", [&] {
        script.fork_at(33);
        start({.loaders = {"blocks", "rewards"}}).sync({.end = 40});
    });

    auto worker = start();
    fill_the_last_chunk(worker);

    EXPECT_THAT(store.refused, ElementsAre("replace summaries"));
    expect_all({{0, 40}});
}

TEST_F(EngineReorg, APausedLookBackStoresNothingOnceAnInputIsAddedBeforeIt) {
    store.pause_before("replace steps",
                       [&] { start({.loaders = {"blocks", "rewards"}}).sync({.start = 0, .end = 10}); });

    start().sync({.start = 20, .end = 30});

    EXPECT_THAT(store.refused, ElementsAre("replace steps"));
    EXPECT_THAT(store.values("steps"), Contains(Pair(20, "a9>a20")));
}

TEST_F(EngineReorg, PausedBlocksDoNotOverwriteANewerChain) {
    start(only_blocks).sync({.end = 30});
    store.pause_before("replace blocks", [&] {
        script.fork_at(33);
        start(only_blocks).sync({.end = 40});
    });

    start(only_blocks).sync({.end = 40});

    EXPECT_THAT(store.refused, ElementsAre("replace blocks"));
    expect_blocks({{0, 40}});
}

TEST_F(EngineReorg, FinalityIsNotRecordedOverBlocksThatAnotherProcessStoredMeanwhile) {
    start(only_blocks).sync({.end = 25});
    Script fork = script;
    fork.fork_at(27);
    script.finalized = 29;
    store.pause_before("finalize blocks", [&] { ToyProcess(store, fork, only_blocks).sync({.end = 30}); });

    EXPECT_THROW(start().reconcile(), StaleBasis);
    EXPECT_EQ(store.checkpoint("blocks")->finalized, 19);
    EXPECT_THAT(store.values("blocks"), Contains(Pair(29, "b29")));

    start().reconcile();
    EXPECT_EQ(store.checkpoint("blocks")->finalized, 29);
    expect_blocks({{0, 30}});
}

TEST_F(EngineReorg, RowsThatAreAddedBeforeAReorgsGapAreStillLookedBackTo) {
    script = {.head = 39, .finalized = 9};
    start(only_blocks).sync({0, 40});
    start().sync({20, 30});
    store.pause_before("replace rewards", [&] {
        script.fork_at(15);
        start().sync({25, 30});
    });

    start().sync({0, 10});

    EXPECT_THAT(store.values("steps"), Contains(Pair(25, "a9>b25")));
}

TEST_F(EngineReorg, WhatWasDerivedFromRepliesThatAreFetchedAgainByForceIsDerivedAgain) {
    start().sync();
    auto repair = start();
    repair.source.answer = [](const Question& /*any*/) { return "new"; };

    fix(repair.indexer, {{repair.catalogue.find("rewards")}, {10, 15}}, Mend::everything, {});

    EXPECT_THAT(store.values("summaries"), Contains(Pair(12, "(new)")));
    EXPECT_THAT(store.values("steps"), Contains(Pair(15, "new>a15")));
}

/// The head, which is not stored, decides what the last stored block carries on.
class CarriedHash : public EngineReorg {
  protected:
    CarriedHash() {
        script.child_decides = true;
        script.head = 40;
    }

    void store_all_and_flip_the_last_block() {
        start().sync({.end = 40});
        store.commits.clear();
        script.flip(39);
    }

    void expect_only_its_dependents_cleared(Position blocks_end) {
        EXPECT_THAT(store.commits, ElementsAre(whole_reorg));
        EXPECT_THAT(store.values("blocks"), Contains(Pair(39, "a39'")));
        expect_blocks({{0, blocks_end}});
        expect_others({{0, 39}});

        start().sync({.end = blocks_end});
        expect_all({{0, blocks_end}});
    }
};

TEST_F(CarriedHash, AChangeThatTheReconcilerFindsClearsTheDependents) {
    store_all_and_flip_the_last_block();

    start().reconcile();

    expect_only_its_dependents_cleared(40);
}

TEST_F(CarriedHash, AChangeThatTheNextCommitOfABackfillFindsClearsTheDependents) {
    store_all_and_flip_the_last_block();
    script.head = 43;

    auto process = start();
    fill_chain(process.indexer, {{40, 43}}, {});

    expect_only_its_dependents_cleared(43);
}

TEST_F(CarriedHash, AChangeThatTheNextCommitAtTheHeadFindsClearsTheDependents) {
    store_all_and_flip_the_last_block();
    script.head = 41;

    auto process = start();
    const Indexer& indexer = process.indexer;
    fetch_blocks(indexer, plan_job(store, Goal(indexer, indexer.chain()), {40, 41}).value(), OnConflict::refuse, {});

    expect_only_its_dependents_cleared(41);
}

TEST_F(CarriedHash, ANewHeadThatDecidesTheSameChangesNothing) {
    start().sync({.end = 40});
    store.commits.clear();
    script.fork_at(40);

    start().reconcile();

    EXPECT_THAT(store.commits, IsEmpty());
}

TEST_F(CarriedHash, AChangeMakesAPausedFetchStale) {
    store_all_but_the_last_chunk();
    store.pause_before("replace rewards", [&] {
        script.flip(39);
        start().reconcile();
    });

    auto worker = start();
    fill_the_last_chunk(worker);

    EXPECT_THAT(store.refused, ElementsAre(EndsWith("replace rewards")));
    expect_all({{0, 40}});
}

}  // namespace
}  // namespace chainkeep::test
