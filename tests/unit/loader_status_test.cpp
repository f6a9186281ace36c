#include "api/status/loader_status.hpp"

#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using Ranges = std::vector<Range>;

Notice writer_of(Range range, std::vector<std::string> loaders = {"blocks", "rewards"}) {
    return {.intent = {range, std::move(loaders), /*fetches=*/true, /*derives=*/true}};
}

/// A store that has 0 to 19, and whose blocks were asked for up to 59.
class LoaderStatusTest : public ToyTest {
  protected:
    LoaderStatusTest() {
        script = {.head = 99, .finalized = 99};
        start().sync({.start = 0, .end = 20});
        store.commit(Ask{"blocks", {0, 60}, 60});
    }

    api::LoaderStatus status_of(std::string_view name, const std::vector<Notice>& writers = {}) {
        const LayerReport report(store, process.catalogue);
        api::Assessor assessor(process.catalogue, report, writers, all_positions);
        for (const Loader* loader : process.catalogue.loaders()) {
            auto status = assessor.assess(*loader, find_problems(store, process.catalogue, report, *loader, {}));
            if (loader->name() == name) return status;
        }
        throw Error("there is no loader {}", name);
    }

    static Ranges faults_of(const api::LoaderStatus& status) {
        return {std::from_range,
                status.findings | std::views::filter(&Finding::is_fault) | std::views::transform(&Finding::range)};
    }

    void mark(Range range, Status status) {
        store.commit(MarkUndone{
            &process.catalogue.chain().info(), range, {{{"blocks", Stage::load, range, status, {}, 0, "no luck"}}}});
    }

    ToyProcess process = start();
};

TEST_F(LoaderStatusTest, WhatWasAskedForIsAFaultWhenNoWriterIsAlive) {
    const auto blocks = status_of("blocks");
    EXPECT_EQ(faults_of(blocks), (Ranges{{20, 60}}));
    EXPECT_EQ(blocks.tally.missing.ranges(), (Ranges{{20, 60}}));
    EXPECT_EQ(blocks.tally.percent_done(), 33.3);
}

TEST_F(LoaderStatusTest, AWriterTakesUpOnlyItsOwnRangeAndLoaders) {
    const auto blocks = status_of("blocks", {writer_of({0, 45})});
    EXPECT_EQ(faults_of(blocks), (Ranges{{45, 60}}));
    EXPECT_EQ(blocks.tally.in_progress.ranges(), (Ranges{{20, 45}}));
    EXPECT_EQ(faults_of(status_of("blocks", {writer_of({0, 60}, {"rewards"})})), (Ranges{{20, 60}}));

    Notice transformer = writer_of(all_positions);
    transformer.intent.fetches = false;
    EXPECT_EQ(faults_of(status_of("blocks", {transformer})), (Ranges{{20, 60}}));
}

TEST_F(LoaderStatusTest, AFailedRangeIsAFaultBesideAWriter) {
    mark({30, 40}, Status::failed);
    const auto blocks = status_of("blocks", {writer_of({0, 60})});
    EXPECT_EQ(faults_of(blocks), (Ranges{{30, 40}}));
    EXPECT_EQ(blocks.tally.failed.ranges(), (Ranges{{30, 40}}));
    EXPECT_EQ(blocks.tally.in_progress.ranges(), (Ranges{{20, 30}, {40, 60}}));
}

TEST_F(LoaderStatusTest, ALoaderThatWaitsForTheBlocksIsDueAsFarAsThoseAre) {
    EXPECT_EQ(status_of("rewards").tally.percent_done(), 100);
    const auto rewards = status_of("rewards", {writer_of(all_positions)});
    EXPECT_EQ(rewards.tally.in_progress.ranges(), (Ranges{{20, 60}}));
    EXPECT_EQ(faults_of(rewards), Ranges());
}

TEST_F(LoaderStatusTest, WhatAFollowerIsJustStoringAtTheHeadIsNotDue) {
    Notice follower = writer_of(all_positions);
    follower.caught_up = true;
    EXPECT_EQ(status_of("blocks", {follower}).tally.percent_done(), 100);
}

TEST_F(LoaderStatusTest, WhatIsLeftOutIsNotDue) {
    start().sync({.start = 0, .end = 60});
    start().sync({.start = 80, .end = 90});
    const auto blocks = status_of("blocks");
    EXPECT_EQ(blocks.tally.left_out.ranges(), (Ranges{{60, 80}}));
    EXPECT_EQ(blocks.tally.due().ranges(), (Ranges{{0, 60}, {80, 90}}));
    for (const char* name : {"blocks", "rewards", "summaries", "steps"})
        EXPECT_EQ(status_of(name).tally.percent_done(), 100) << name;
}

}  // namespace
}  // namespace chainkeep::test
