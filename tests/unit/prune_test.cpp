#include "engine/prune/prune.hpp"

#include "engine/repair/maintenance.hpp"
#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Ranges = std::vector<Range>;
using enum Clear::Why;

/// Six finalized chunks, and one and a half that are not.
class Wanted : public ToyTest {
  protected:
    Wanted() { script = {.head = 74, .finalized = 59}; }

    static Target target_of(const ToyProcess& process, const std::vector<std::string_view>& names,
                            const Bounds& bounds = {}) {
        Target target{.bounds = bounds};
        for (const std::string_view name : names) target.loaders.push_back(process.catalogue.find(name));
        return target;
    }

    /// Gives why each loader keeps more than was asked.
    std::vector<std::string> prune(Position before, Clear::Why what,
                                   const std::vector<std::string_view>& names = ToyFlags().loaders) {
        const auto process = start();
        const auto expiries = plan_expiry(store, process.catalogue, target_of(process, names).loaders, before, what);
        expire(store, expiries);
        return expiries | std::views::transform(&Expiry::held_back) | std::ranges::to<std::vector>();
    }

    Ranges faults(const Bounds& bounds = {}, const std::vector<std::string_view>& names = ToyFlags().loaders) {
        const auto process = start();
        RangeSet found;
        for (const Finding& finding : check(store, process.catalogue, target_of(process, names, bounds)))
            found.add(finding.range);
        return found.ranges();
    }

    Ranges loaded(std::string_view loader) { return store.coverage().completed(loader, Stage::load).ranges(); }

    Ranges fetched_by_sync(const Bounds& bounds = {}) {
        auto process = start();
        process.sync(bounds);
        return process.source.fetched;
    }
};

TEST_F(Wanted, WhatLiesBetweenTwoRangesIsNoGapAndIsNotFetchedUnasked) {
    start().sync({.start = 0, .end = 10});
    start().sync({.start = 40, .end = 50});

    EXPECT_THAT(faults(), IsEmpty());
    EXPECT_EQ(fetched_by_sync(), (Ranges{{50, 60}}));
    expect_all({{0, 10}, {40, 60}});
}

TEST_F(Wanted, TheSameHoldsForARangeBeforeTheStoredOne) {
    start().sync({.start = 40, .end = 60});
    start().sync({.start = 5, .end = 15});

    EXPECT_THAT(faults(), IsEmpty());
    EXPECT_THAT(fetched_by_sync(), IsEmpty());
}

TEST_F(Wanted, AStartOrARepairWithBothEndsFetchesWhatWasLeftOut) {
    start().sync({.start = 0, .end = 10});
    start().sync({.start = 50, .end = 60});
    const Bounds middle{.start = 20, .end = 30};
    EXPECT_EQ(faults(middle), (Ranges{{20, 30}}));

    auto repair = start();
    fix(repair.indexer, target_of(repair, ToyFlags().loaders, middle), Mend::faults, {});
    expect_all({{0, 10}, {20, 30}, {50, 60}});
    EXPECT_EQ(fetched_by_sync({.start = 0}), (Ranges{{10, 20}, {30, 40}, {40, 50}}));
    EXPECT_THAT(store.coverage().unwanted("blocks").ranges(), IsEmpty());
}

TEST_F(Wanted, WhatAKilledRunHadAskedForIsAGapEvenBesideALaterRange) {
    start().sync({.start = 0, .end = 10});
    store.commit(Ask{"blocks", {0, 30}, 30});
    EXPECT_EQ(faults({}, {"blocks"}), (Ranges{{10, 30}}));

    start().sync({.start = 50, .end = 60});
    EXPECT_EQ(faults({}, {"blocks"}), (Ranges{{10, 30}}));
    EXPECT_EQ(fetched_by_sync(), (Ranges{{10, 20}, {20, 30}}));
}

TEST_F(Wanted, APruneRaisesEachFloorInOneCommitAndLeavesNoGap) {
    start().sync();
    store.commits.clear();
    const uint64_t last_change = store.last_change();

    prune(25, expired);

    EXPECT_EQ(store.commits.size(), 1);
    EXPECT_EQ(loaded("summaries"), (Ranges{{20, 60}}));
    EXPECT_EQ(loaded("steps"), (Ranges{{20, 60}}));
    // The first step looks back to the reward before it, and so the chunk of that one stays.
    EXPECT_EQ(store.values("rewards"), states_in({{10, 60}}));
    expect_blocks({{20, 60}});
    EXPECT_EQ(store.checkpoint("blocks"), (Checkpoint{"blocks", 20, 60, 60, 59}));
    EXPECT_THAT(store.rewrites_since(last_change),
                AllOf(testing::SizeIs(4), Each(testing::Field(&Change::kind, ChangeKind::expired))));
    EXPECT_THAT(faults(), IsEmpty());
    EXPECT_THAT(faults({.start = 0, .end = 60}), IsEmpty());
    EXPECT_THAT(fetched_by_sync(), IsEmpty());
}

TEST_F(Wanted, AStartBringsBackWhatHasExpired) {
    start().sync();
    prune(30, expired);

    EXPECT_EQ(fetched_by_sync({.start = 0}), (Ranges{{0, 10}, {10, 20}, {20, 30}}));
    expect_all({{0, 60}});
    EXPECT_EQ(store.checkpoint("blocks"), (Checkpoint{"blocks", 0, 60, 60, 59}));
}

TEST_F(Wanted, TheLastFinalizedBlockAndAllAfterItStay) {
    start({.loaders = {"blocks"}}).sync({.end = 75});

    EXPECT_THAT(prune(75, expired, {"blocks"}), ElementsAre("the last finalized block and all after it stay"));
    expect_blocks({{50, 75}});
}

TEST_F(Wanted, AnInputStaysForAsLongAsItsReaderLacksRows) {
    start().sync({.end = 20});
    start({.loaders = {"blocks"}}).sync();

    EXPECT_THAT(prune(50, expired, {"blocks"}), ElementsAre("rewards still needs the rest"));
    expect_blocks({{20, 60}});
    start().sync();
    expect_others({{0, 60}});
}

TEST_F(Wanted, RepliesGoOnlyWhereTheyAreDerivedAndAreNotFetchedAgain) {
    start().sync({.end = 30});
    start({.scope = {.raw = true}}).sync();

    EXPECT_THAT(prune(50, raw_expired, {"rewards"}), ElementsAre("its later replies are not derived yet"));
    EXPECT_EQ(store.values("raw_rewards"), states_in({{30, 60}}));
    auto process = start();
    process.sync();
    EXPECT_THAT(process.source.asked, IsEmpty());
    EXPECT_EQ(store.values("rewards"), states_in({{0, 60}}));

    start().sync({.start = 0});
    EXPECT_EQ(store.values("raw_rewards"), states_in({{0, 60}}));
}

}  // namespace
}  // namespace chainkeep::test
