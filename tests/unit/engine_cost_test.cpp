#include "engine/repair/maintenance.hpp"
#include "engine/run/fill.hpp"
#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using Commits = std::vector<std::string>;

constexpr Range early_chunk{20, 30};

/// A store that is complete up to the head, of which the last two chunks are not finalized. An early chunk and the last
/// six are really synced, and the rest is padding.
struct FullStore {
    explicit FullStore(uint64_t chunks) : end(chunks * toy_chunk_size) {
        script = {.head = end - 1, .finalized = end - 21};
        auto first = start({.needs_state = true});
        for (const Loader* loader : first.catalogue.loaders()) {
            const auto edges_of = [this, is_chain = loader->info().is_chain()](Range chunk) {
                return is_chain ? script.edges_of(chunk) : Edges{};
            };
            store.pad(loader->info(), {0, early_chunk.begin}, edges_of);
            store.pad(loader->info(), {early_chunk.end, end - 60}, edges_of);
            store.commit(MoveStart{loader->name(), 0});
        }
        first.sync({.end = end});
        for (const Checkpoint& checkpoint : store.checkpoints()) EXPECT_EQ(checkpoint.next, end) << checkpoint.loader;
    }

    ToyProcess start(const ToyFlags& flags) { return {store, script, flags}; }

    Position end;
    Script script;
    MemoryStore store{toy_layer, toy_chunk_size};
};

/// It gets a process that has just started.
using Work = std::function<void(FullStore&, ToyProcess&)>;

StoreCost cost_of(const Work& work, uint64_t chunks, const Commits& commits) {
    FullStore full(chunks);
    auto process = full.start({.needs_state = true});
    full.store.commits.clear();
    full.store.cost = {};
    work(full, process);
    EXPECT_EQ(full.store.commits, commits);
    return full.store.cost;
}

/// Expects `work` to make these commits, and to cost the same on 24 chunks as on 24,000. The bounds in `most` leave
/// about a third to spare on operations and state rows, so that one more read seldom breaks them.
void expect_flat_cost(const StoreCost& most, const Commits& commits, const Work& work) {
    const StoreCost small = cost_of(work, 24, commits);
    const StoreCost large = cost_of(work, 24'000, commits);
    EXPECT_EQ(large.operations, small.operations);
    EXPECT_EQ(large.state_rows, small.state_rows);
    EXPECT_EQ(large.data_rows, small.data_rows);
    EXPECT_LE(large.operations, most.operations);
    EXPECT_LE(large.state_rows, most.state_rows);
    EXPECT_LE(large.data_rows, most.data_rows);
}

Work reprocessing(std::string_view loader) {
    return [loader](FullStore& /*full*/, ToyProcess& process) {
        reprocess(process.indexer, {{process.catalogue.find(loader)}, {early_chunk.begin, early_chunk.end}}, {});
    };
}

TEST(EngineCost, ReprocessingBlocksFarBelowTheCheckpoint) {
    expect_flat_cost({.operations = 17, .state_rows = 75, .data_rows = 10}, {"replace blocks"}, reprocessing("blocks"));
}

TEST(EngineCost, ReprocessingRepliesFarBelowTheCheckpoint) {
    expect_flat_cost({.operations = 22, .state_rows = 100, .data_rows = 10}, {"replace rewards"},
                     reprocessing("rewards"));
}

TEST(EngineCost, CommittingABlockAtTheTop) {
    expect_flat_cost({.operations = 13, .state_rows = 56, .data_rows = 0}, {"replace blocks"},
                     [](FullStore& full, ToyProcess& process) {
                         ++full.script.head;
                         const ChainView view = process.source.survey({});
                         fill_chain(process.indexer, {{0, view.end()}, view.settled_end()}, {});
                     });
}

TEST(EngineCost, SyncingEveryLoaderForOneMoreBlock) {
    expect_flat_cost({.operations = 90, .state_rows = 320, .data_rows = 130},
                     {"replace blocks", "clear steps, replace rewards", "replace summaries", "replace steps"},
                     [](FullStore& full, ToyProcess& process) {
                         ++full.script.head;
                         process.sync({.end = full.end + 1});
                     });
}

TEST(EngineCost, APollThatFindsNothing) {
    expect_flat_cost({.operations = 7, .state_rows = 32, .data_rows = 0}, {},
                     [](FullStore& /*full*/, ToyProcess& process) { process.reconcile(); });
}

TEST(EngineCost, AFinalityStep) {
    expect_flat_cost({.operations = 17, .state_rows = 62, .data_rows = 4}, {"finalize blocks"},
                     [](FullStore& full, ToyProcess& process) {
                         full.script.finalized += 10;
                         process.reconcile();
                     });
}

TEST(EngineCost, AShallowReorg) {
    expect_flat_cost({.operations = 35, .state_rows = 135, .data_rows = 55},
                     {"clear rewards, clear summaries, clear steps, replace blocks"},
                     [](FullStore& full, ToyProcess& process) {
                         full.script.fork_at(full.end - 2);
                         process.reconcile();
                     });
}

TEST(EngineCost, StartingASyncThatHasNothingToDo) {
    expect_flat_cost({.operations = 27, .state_rows = 140, .data_rows = 55}, {},
                     [](FullStore& /*full*/, ToyProcess& process) { process.sync(); });
}

TEST(EngineCost, AnIdleTransform) {
    expect_flat_cost({.operations = 6, .state_rows = 43, .data_rows = 0}, {},
                     [](FullStore& full, ToyProcess& /*with_node*/) { full.start({.has_node = false}).transform(); });
}

TEST(EngineCost, AReportWithItsProblems) {
    expect_flat_cost({.operations = 8, .state_rows = 16, .data_rows = 0}, {}, [](FullStore& full, ToyProcess& process) {
        const LayerReport report(full.store, process.catalogue);
        for (const Loader* loader : process.catalogue.loaders()) {
            EXPECT_EQ(report.of(loader->name()).derived, RangeSet({0, full.end}));
            EXPECT_TRUE(find_problems(full.store, process.catalogue, report, *loader, {}).empty());
        }
    });
}

}  // namespace
}  // namespace chainkeep::test
