// How the stores raise a floor, and give the room back.
#include <fstream>
#include <random>
#include <ranges>

#include "store/linux.hpp"
#include "store/parquet/file_names.hpp"
#include "store/postgres/partitions.hpp"
#include "store_fixture.hpp"

namespace chainkeep::store_tests {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Clear::Why only_raw = Clear::Why::raw_expired;

TEST_P(StoreTest, AnExpiryTakesRowsAndChunkRowsAndLeavesTheRest) {
    write({5, 4500});
    mark({0, 5}, Status::failed, "down");
    write(*store, plan({100, 120}, {.derived = true}, 0, 0, game_info));
    const uint64_t size = store->sizes_in_bytes({&toys}).front();
    expire({0, 4475});

    EXPECT_EQ(stored(toys), positions({4475, 4500}));
    EXPECT_EQ(stored(raw_toys), positions({4475, 4500}));
    for (const Stage stage : stages)
        EXPECT_THAT(spans(stage), ElementsAre("4475-4480 completed", "4480-4490 completed", "4490-4500 completed"));
    EXPECT_EQ(store->spans(toy_info, {4475, 4476}).front().edges, (Edges{hash_of(4474, 0), hash_of(4479, 0)}));
    EXPECT_THAT(runs(Stage::plan), ElementsAre("0-4475 expired"));
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 4475, 4500, 4500}));
    EXPECT_EQ(changes().back(), "3 transform expired 5-4475");
    EXPECT_EQ(stored(games), positions({100, 120}));
    EXPECT_EQ(store->spans(game_info, all_positions).size(), 4);
    EXPECT_EQ(store->recount(), store->coverage());
    EXPECT_THAT(store->requests(), IsEmpty());
    // ClickHouse rewrites the month that a floor cuts in its own time.
    if (GetParam().contains("CLICKHOUSE")) return;
    EXPECT_LT(store->sizes_in_bytes({&toys}).front(), size / 2);
}

TEST_P(StoreTest, AnExpiryOfRepliesLeavesTheDerivedRowsAndOneRowForEachChunk) {
    write({0, 14}, {.derived = true});
    write({14, 50});
    expire({14, 35}, only_raw);

    EXPECT_EQ(stored(raw_toys), positions({35, 50}));
    EXPECT_EQ(stored(toys), positions({0, 50}));
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-10 completed", "10-20 completed", "20-30 completed",
                                                "30-35 completed", "35-40 completed", "40-50 completed"));
    EXPECT_EQ(store->spans(toy_info, {30, 31}).front().edges, (Edges{hash_of(29, 0), hash_of(34, 0)}));
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-35 completed", "35-50 completed"));
    EXPECT_THAT(runs(Stage::plan), ElementsAre("14-35 raw_expired"));
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 50, 50}));
    EXPECT_EQ(changes().back(), "3 load expired 14-35");
    EXPECT_EQ(store->recount(), store->coverage());
}

TEST_P(StoreTest, RowsBelowTheFloorAreStoredAgainAndOutliveAPruneThatDidNotKnowOfThem) {
    const auto other = open();
    write(*other, plan({0, 900}));
    const Commit made_before{.guard = {store->last_change(), {{"toys", Stage::load, {10, 20}, RangeSet({10, 20})}}}};
    expire({0, 600});

    write(*other, plan({0, 30}));
    write(*other, plan({500, 510}));
    EXPECT_THAT(runs(Stage::plan), ElementsAre("30-500 expired", "510-600 expired"));
    EXPECT_THROW(write(*store, plan({10, 20}, {.derived = true}, 0, 0, game_info), made_before), StaleBasis);
    expire({20, 890});
    EXPECT_EQ(stored(toys, {0, 890}), positions({0, 20}));
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-20 completed", "890-900 completed"));
    EXPECT_THAT(runs(Stage::plan), ElementsAre("20-890 expired"));
    EXPECT_EQ(store->recount(), store->coverage());
}

class ParquetExpiryTest : public StoreTest {
  protected:
    /// Of the files of `table` in all of its folders, live or not, with each counted once.
    uint64_t bytes_on_disk(std::string_view table) const {
        std::map<uint64_t, uint64_t> sizes;
        for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
            if (entry.is_regular_file() && entry.path().parent_path().filename().string().starts_with(table))
                sizes[os::status(entry.path()).value().inode] = entry.file_size();
        }
        return std::ranges::fold_left(sizes | std::views::values, uint64_t{0}, std::plus());
    }

    /// The inode of each file that has rows.
    std::map<Range, uint64_t> files(std::string_view table) const {
        std::map<Range, uint64_t> found;
        for (const auto& [name, entry] : os::list(fmt::format("{}/consensus/{}", folder.path(), table))) {
            if (const auto range = range_of_file(name); range && !range->empty()) found[*range] = entry.inode;
        }
        return found;
    }
};

INSTANTIATE_TEST_SUITE_P(Files, ParquetExpiryTest, testing::Values(""));

TEST_P(ParquetExpiryTest, NoHiddenFolderKeepsTheRoomOfAFileAndNoneThatGoesIsRead) {
    for (const Range chunk : split_on_grid({0, 100}, chunk_size)) write(chunk);
    write({10, 30});
    const std::string first = folder.path() + "/consensus/toys/000000000000-000000000009.parquet";
    const std::string noise(fs::file_size(first), 'x');
    std::ofstream(first) << noise;
    ASSERT_GT(bytes_on_disk("toys"), store->sizes_in_bytes({&toys}).front());
    expire({0, 70});
    EXPECT_EQ(files("toys").size(), 3);
    EXPECT_EQ(bytes_on_disk("toys"), store->sizes_in_bytes({&toys}).front());
    EXPECT_THAT(os::list(folder.path() + "/.chainkeep/consensus/staging"), IsEmpty());
}

TEST_P(ParquetExpiryTest, ALargeFileThatTheFloorCutsIsNotRewrittenWholeEachTime) {
    const auto noisy = toy_table("noisy", [](const Link& link) {
        std::mt19937_64 random(link.position);
        std::string text(16'000, ' ');
        std::ranges::generate(text, [&] { return static_cast<char>('0' + random() % 64); });
        return text;
    });
    const LoaderInfo loader{"noisy", Layer::consensus, 1, nullptr, nullptr, {&noisy}};
    store->migrate({&noisy});
    std::vector<Link> links(400);
    for (size_t i = 0; i < links.size(); ++i) links[i].position = i;
    const auto draft = store->draft();
    draft->add(noisy.rows_of(links));
    draft->commit({{plan({0, 400}, {.derived = true}, 0, 0, loader)}});

    store->commit(Clear{&loader, {0, 10}, {}, Clear::Why::expired});
    auto untouched = files("noisy");
    ASSERT_GE(untouched.size(), 4);
    untouched.erase(untouched.begin());
    store->commit(Clear{&loader, {10, 20}, {}, Clear::Why::expired});
    EXPECT_THAT(files("noisy"), testing::IsSupersetOf(untouched));
    EXPECT_EQ(stored(noisy), positions({20, 400}));
}

TEST_P(ParquetExpiryTest, AskingForTheFreeRoomCreatesNothingAndADeadNoticeIsNotShown) {
    const std::string absent = folder.path() + "/not/there";
    EXPECT_GT(open_store({.location = absent}, Layer::consensus)->free_bytes(), 0);
    EXPECT_FALSE(fs::exists(folder.path() + "/not"));

    const std::string notices = folder.path() + "/.chainkeep/consensus/notices";
    fs::create_directory(notices);
    std::ofstream(notices + "/1") << "of a process that was killed";
    EXPECT_THAT(store->notices(), IsEmpty());
    store->post_notice("brief");
    EXPECT_TRUE(fs::is_empty(notices));
}

class PostgresExpiryTest : public StoreTest {
  protected:
    postgres::Connection connect() const { return {options.location, "test", /*guards_password=*/false}; }
    std::string in_schema(std::string_view table) const {
        return fmt::format("{}.{}", options.consensus_schema, table);
    }

    /// Attached or not.
    std::vector<std::string> partitions_of_toys() const {
        const auto rows = connect().run(fmt::format(
            "SELECT relname FROM pg_class WHERE relnamespace = '{}'::regnamespace AND relkind = 'r' AND relname ~ "
            "'^(toys|chainkeep_expired)_' ORDER BY oid",
            options.consensus_schema));
        return rows | std::views::join | std::ranges::to<std::vector>();
    }
};

INSTANTIATE_TEST_SUITE_P(Partitions, PostgresExpiryTest, testing::Values("CHAINKEEP_TEST_POSTGRES_URL"));

TEST_P(PostgresExpiryTest, ATransactionThatHasReadAnyTableKeepsAllOfItsRows) {
    for (const Range range : split_on_grid({0, 800}, 200)) write(range);
    options.retry_seconds = 0;
    store = open();
    postgres::Connection reader = connect();
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM " + in_schema("checkpoints"));

    EXPECT_REFUSED(expire({0, 400}), GaveUp, "nothing was pruned");
    EXPECT_EQ(stored(toys), positions({0, 800}));
    // A follower's small steps delete, and leave the empty partition for later.
    for (const Range step : split_on_grid({0, 200}, 100)) expire(step);
    EXPECT_EQ(stored(toys), positions({200, 800}));
    EXPECT_EQ(reader.run("SELECT count(*) FROM " + in_schema("toys")).at(0).at(0), "800");
    EXPECT_EQ(partitions_of_toys().size(), 4);

    write({50, 60}, {.raw = true});
    reader.run("COMMIT");
    store = open();
    EXPECT_THAT(partitions_of_toys(), ElementsAre("toys_p200", "toys_p400", "toys_p600"));
    EXPECT_EQ(stored(raw_toys, {0, 200}), positions({50, 60}));
}

TEST_P(PostgresExpiryTest, APartitionOfAMillionTakesRowsUntilItGoes) {
    connect().run(fmt::format("CREATE TABLE {} PARTITION OF {} FOR VALUES FROM (0) TO (1000000)", in_schema("toys_0m"),
                              in_schema("toys")));
    write({999'980, 1'000'020});
    EXPECT_THAT(partitions_of_toys(), ElementsAre("toys_0m", "toys_p1000000"));
    expire({999'980, 999'990});
    EXPECT_EQ(stored(toys), positions({999'990, 1'000'020}));
    expire({999'990, 1'000'000});
    EXPECT_THAT(partitions_of_toys(), ElementsAre("toys_p1000000"));
    EXPECT_EQ(stored(toys), positions({1'000'000, 1'000'020}));
}

TEST(PostgresPartitions, AreFewForAWholeChainAndSmallForAWeek) {
    const auto count_for = [](Position end, uint64_t asked_ahead) {
        size_t count = 0;
        for (Position next = 0; next < end; ++count)
            next = cell_of(next, postgres::partition_size(std::max(next, asked_ahead), 100)).end;
        return count;
    };
    EXPECT_LE(count_for(25'000'000, 25'000'000), 25);
    EXPECT_LE(count_for(300'000'000, 300'000'000), 25);
    EXPECT_LE(count_for(25'000'000, 0), 64);
    EXPECT_LE(count_for(300'000'000, 0), 128);
    constexpr uint64_t slots_a_day = 7200;
    EXPECT_LE(postgres::partition_size(7 * slots_a_day, 100), 2 * slots_a_day);
}

}  // namespace
}  // namespace chainkeep::store_tests
