// What every store must do.
#include "base/stop.hpp"
#include "codec/hex.hpp"
#include "store/state_tables.hpp"
#include "store/upgrade.hpp"
#include "store_fixture.hpp"

namespace chainkeep::store_tests {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Packing right_now{Packing::Rows::history, Packing::When::now};

INSTANTIATE_TEST_SUITE_P(Parquet, StoreTest, testing::Values(""));
INSTANTIATE_TEST_SUITE_P(Postgres, StoreTest, testing::Values("CHAINKEEP_TEST_POSTGRES_URL"));
INSTANTIATE_TEST_SUITE_P(ClickHouse, StoreTest, testing::Values("CHAINKEEP_TEST_CLICKHOUSE_URL"));

TEST_P(StoreTest, KeepsWhatItWasCreatedWith) {
    const auto again = open_store(options, Layer::consensus);
    again->migrate({&raw_toys, &toys}, StoreInfo{"other", "other", 7});
    EXPECT_EQ(again->info()->network_name, "toynet");
    EXPECT_EQ(again->info()->chunk_size, chunk_size);
    EXPECT_FALSE(open_store(options, Layer::execution)->info());
}

TEST_P(StoreTest, ASearchGoesByRangeValueOrderAndKey) {
    for (const Range range : split_on_grid({0, 120}, chunk_size)) write(range);
    const auto found = [&](const Search& search) {
        const Found result = store->search(toys, search);
        std::string text;
        for (size_t row = 0; row < result.rows.count; ++row)
            text += fmt::format("{} ", result.rows.columns[0].number<Position>(row));
        return text + (result.has_more ? "..." : ".");
    };
    EXPECT_EQ(found({.range = {8, 12}}), "8 9 10 11 .");
    EXPECT_EQ(found({.range = {8, 12}, .limit = 4}), "8 9 10 11 .");
    EXPECT_EQ(found({.after = {"9"}, .limit = 2}), "10 11 ...");
    EXPECT_EQ(found({.after = {"11"}, .descending = true, .limit = 3}), "10 9 8 ...");
    const Match hashes{{"hash"}, {to_hex(hash_of(3, 0)), to_hex(hash_of(117, 0)), to_hex(hash_of(50, 1))}};
    EXPECT_EQ(found({.matches = {hashes}, .descending = true}), "117 3 .");
    EXPECT_EQ(found({.matches = {hashes, {{"slot"}, {"3", "4"}}}}), "3 .");
}

TEST_P(StoreTest, ADroppedDraftLeavesNothing) {
    store->draft()->add(toys.rows_of(std::vector<Link>{{1}, {2}}));
    EXPECT_THAT(stored(toys), IsEmpty());
    EXPECT_THAT(spans(Stage::load), IsEmpty());
}

TEST_P(StoreTest, PartsOfAChunkBecomeOneRowOnceTheyMeet) {
    write({2, 4});
    write({6, 13});
    EXPECT_THAT(spans(Stage::load), ElementsAre("2-4 completed", "6-10 completed", "10-13 completed"));
    write({4, 6});
    EXPECT_THAT(spans(Stage::transform), ElementsAre("2-10 completed", "10-13 completed"));
    EXPECT_EQ(store->spans(toy_info, {5, 6}).front().edges, (Edges{hash_of(1, 0), hash_of(9, 0)}));
    EXPECT_EQ(stored(toys), positions({2, 13}));
    EXPECT_EQ(stored(raw_toys, {3, 11}), positions({3, 11}));
}

TEST_P(StoreTest, TheCheckpointWaitsForGapsAndFollowsEachStage) {
    write({10, 3000});
    EXPECT_EQ(store->checkpoint("toys")->next, 0);
    write({0, 10}, {.raw = true});
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 3000, 0}));
    write({0, 10});
    store->draft()->commit({{MoveStart{"toys", 50}, Finalize{"toys", 70}}});
    store->commit(Finalize{"toys", 60});
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 3000, 3000, 70}));
}

TEST_P(StoreTest, AStartThatCannotBeFilledDoesNotHoldTheCheckpointBack) {
    store->commit(MoveStart{"toys", 4});
    write({25, 40});
    mark({4, 25}, Status::unavailable, "pruned");
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 25, 40, 40}));
    write({20, 25});
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 20, 40, 40}));
}

TEST_P(StoreTest, WritingARangeAgainReplacesItAndIsLogged) {
    write({0, 30}, {.raw = true});
    write({10, 20});
    write({10, 20});
    EXPECT_EQ(stored(raw_toys), positions({0, 30}));
    EXPECT_EQ(stored(toys), positions({10, 20}));
    EXPECT_THAT(changes(),
                ElementsAre("1 load appended 0-30", "2 transform appended 10-20", "3 transform replaced 10-20"));
}

TEST_P(StoreTest, AFailureIsRecordedOnlyWhereNothingIsCompletedAndEndsWithSuccess) {
    write({3, 6});
    mark({0, 12}, Status::failed, "a 'cause'\n");
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-3 failed", "3-6 completed", "6-10 failed", "10-12 failed"));
    EXPECT_EQ(store->spans(toy_info, {0, 1}).front().error, "a 'cause'\n");
    write({6, 11});
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-3 failed", "3-10 completed", "10-11 completed", "11-12 failed"));
}

TEST_P(StoreTest, RefusesBlocksThatDoNotLinkToEitherNeighbour) {
    write({10, 20});
    EXPECT_REFUSED(write(*store, plan({20, 30}, everything, 1, 1)), LinkConflict, "before and from 20");
    EXPECT_REFUSED(write(*store, plan({0, 10}, everything, 1, 1)), LinkConflict, "before and from 10");
    EXPECT_EQ(stored(toys), positions({10, 20}));
}

TEST_P(StoreTest, CallsNoBlockFinalThatWasNotHeldAgainstFinality) {
    write({0, 10});
    EXPECT_THROW(store->commit(Finalize{"toys", 30}, {store->last_change(), {{"toys", Stage::load, {0, 31}, {}}}}),
                 StaleBasis);
    store->commit(Finalize{"toys", 30});

    Replace step = plan({10, 20});
    step.unfinalized_from = 19;
    EXPECT_THROW(write(*store, step), BehindFinality);
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-10 completed"));
}

TEST_P(StoreTest, RefusesAWorkerThatWokeUpLate) {
    const Replace late = plan({0, 10}, {.raw = true});
    write({0, 10});
    EXPECT_REFUSED(write(*store, late), StaleBasis, "changed the range first");
    EXPECT_EQ(stored(toys), positions({0, 10}));
}

TEST_P(StoreTest, PackingChangesNoRowAfterManyReplacements) {
    write({0, 30});
    for (int round = 0; round < 3; ++round) {
        write({10, 20});
        store->pack(toy_info, {0, 30}, right_now, {});
        EXPECT_EQ(stored(toys), positions({0, 30}));
        store->pack(toy_info, {0, 30}, right_now, {});
        EXPECT_EQ(stored(raw_toys), positions({0, 30}));
    }
}

TEST_P(StoreTest, ASmallTableIsReplacedWholeAndKeepsAnyText) {
    const TableOf<Setting> notes{"notes",
                                 "",
                                 {"name"},
                                 {{"name", "", [](const Setting& row) { return row.first; }},
                                  {"value", "", [](const Setting& row) { return row.second; }}}};
    store->migrate({&raw_toys, &toys, &games, &notes});
    const std::vector<Setting> last{{"b", "'\"\\N\t\r\n🦏 $$ {x}"}, {"c", ""}};
    for (const auto& rows : {std::vector<Setting>{{"a", "1"}, {"b", "2"}}, last})
        store->replace_whole(std::array{notes.rows_of(rows)});
    std::vector<Setting> found;
    store->read_whole(notes, [&](const StoredRow& row) { found.push_back(read_setting(row)); });
    EXPECT_EQ(found, last);
}

TEST_P(StoreTest, AColumnThatAnUpgradeLetsBeNullKeepsItsValuesAndTakesNulls) {
    const auto table_of = [](auto hash) {
        TableOf<Link> table = toy_table("marks", hash);
        table.lookups = {"hash"};
        return table;
    };
    const auto before = table_of([](const Link& link) { return link.hash; });
    const auto after =
        table_of([](const Link& link) { return link.position == 2 ? std::nullopt : std::optional(link.hash); });
    const auto append = [&](const TableOf<Link>& table, Position position) {
        const LoaderInfo loader{"marks", Layer::consensus, 1, nullptr, nullptr, {&table}};
        const Range range{position, position + 1};
        const auto draft = store->draft();
        draft->add(table.rows_of(std::vector<Link>{{position, hash_of(position, 0)}}));
        draft->commit(
            {{Replace{.loader = &loader,
                      .range = range,
                      .spans = {{{"marks", Stage::load, range}},
                                {{"marks", Stage::transform, range, Status::completed, {.derived = true}}}}}}});
        store->pack(loader, {0, position + 1}, {Packing::Rows::all, Packing::When::now}, {});
    };
    store->migrate({&before});
    append(before, 0);

    // As if the upgrade that brings the new definition had been cut short.
    store->add_settings({{"upgrade_steps_done", "0"}});
    store = open_store(options, Layer::consensus);
    store->migrate({&after});
    for (const Position position : {1, 2, 3}) append(after, position);
    std::vector<std::optional<Hash>> hashes;
    store->scan(after, all_positions, [&](const StoredRow& row) {
        hashes.push_back(row.is_null("hash") ? std::nullopt : std::optional(row.hash("hash")));
    });
    EXPECT_THAT(hashes, ElementsAre(hash_of(0, 0), hash_of(1, 0), std::nullopt, hash_of(3, 0)));
    EXPECT_EQ(store->search(after, {.matches = {{{"hash"}, {to_hex(hash_of(0, 0))}}}}).rows.count, 1);
}

TEST_P(StoreTest, AClaimExcludesOthersUntilItIsDropped) {
    const auto other = open();
    auto claim = store->claim("toys", {10, 20});
    const auto second = other->claim("toys", {30, 40});
    ASSERT_TRUE(claim && second);
    EXPECT_FALSE(other->claim("toys", {15, 16}));
    EXPECT_FALSE(store->claim("toys", {15, 16}));
    EXPECT_TRUE(other->claim("games", {10, 20}));
    EXPECT_THAT(other->claims("toys").live.ranges(), ElementsAre(Range{10, 20}, Range{30, 40}));
    claim.reset();
    EXPECT_TRUE(other->claim("toys", {15, 16}));
}

TEST_P(StoreTest, ANoticeIsShownUntilItIsDroppedAndIsNoClaim) {
    const auto reader = open_store(options, Layer::consensus);
    const std::string text = R"({"a":"'\N\t 🦏 $$"})" + ("\t" + std::string(2000, 'x'));
    auto first = store->post_notice(text);
    const auto second = store->post_notice("toys");
    EXPECT_THAT(reader->notices(), testing::UnorderedElementsAre(text, "toys"));
    EXPECT_FALSE(reader->upgradable().has_live_claims());
    EXPECT_TRUE(reader->claims("toys").live.empty());
    EXPECT_TRUE(store->claim("toys", all_positions));
    first.reset();
    EXPECT_THAT(reader->notices(), ElementsAre("toys"));
    EXPECT_THAT(open_store(options, Layer::execution)->notices(), IsEmpty());
}

TEST_P(StoreTest, TellsTheSizeOfEachTableAndTheRoomThatIsLeft) {
    const Table absent{.name = "absent"};
    const std::vector<uint64_t> before = store->sizes_in_bytes({&toys, &games});
    write({0, 200});
    EXPECT_THAT(store->sizes_in_bytes({&toys, &absent, &games}), ElementsAre(testing::Gt(before[0]), 0, before[1]));

    const auto uncreated = open_store(options, Layer::execution);
    EXPECT_THAT(uncreated->sizes_in_bytes({&toys}), ElementsAre(0));
    EXPECT_EQ(uncreated->free_bytes().value_or(0) > 0, !GetParam().contains("POSTGRES"));
}

TEST_P(StoreTest, KeepsWhatRunsHaveAskedForUntilItIsLoaded) {
    store->commit(Ask{"toys", {0, 30}, 25});
    store->commit(Ask{"toys", {50, 70}, 70});
    EXPECT_THAT(runs(Stage::plan), ElementsAre("0-25 pending", "25-50 left_out", "50-70 pending"));
    write({0, 10});
    write({55, 60});
    store->commit(Ask{"toys", {40, 70}, 70, Ask::Revives::rows});
    store->commit(Recount{});
    EXPECT_THAT(runs(Stage::plan), ElementsAre("10-25 pending", "25-40 left_out", "40-55 pending", "60-70 pending"));
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-10 completed", "55-60 completed"));
}

TEST_P(StoreTest, AClearAloneRemovesItsRows) {
    write({0, 30});
    store->commit(Clear{&toy_info, {10, 20}});
    EXPECT_EQ(stored(toys, {9, 21}), (std::vector<Position>{9, 20}));
    EXPECT_THAT(stored(raw_toys, {10, 20}), IsEmpty());
    EXPECT_THAT(store->requests(), IsEmpty());
}

TEST_P(StoreTest, CommitsFromManyConnectionsAllLand) {
    std::vector<Task> writers;
    writers.reserve(3);
    for (Position first = 0; first < 3; ++first) {
        writers.emplace_back([&, first](const std::stop_token& /*stop*/) {
            const auto own = open();
            for (Position chunk = first; chunk < 21; chunk += 3)
                write(*own, plan(cell_of(chunk * chunk_size, chunk_size)));
        });
    }
    run_together(writers, {});
    EXPECT_EQ(stored(toys), positions({0, 210}));
    EXPECT_EQ(store->checkpoint("toys")->next, 210);
    EXPECT_THAT(changes().back(), testing::StartsWith("21 "));
}

TEST_P(StoreTest, AReorgReplacesAllAboveItsAncestorInOneCommit) {
    write({0, 27});
    Replace step = plan({15, 18}, everything, 1, 0);
    step.range.end = no_end;
    step.basis = completed_within(store->spans(toy_info, step.range), step.range);
    step.reorg = Reorg{0, "toys", {15, 27}, hash_of(14, 0), hash_of(26, 0), hash_of(17, 1)};
    write(*store, step);

    EXPECT_EQ(stored(toys), positions({0, 18}));
    EXPECT_EQ(stored(raw_toys), positions({0, 18}));
    EXPECT_THAT(spans(Stage::transform), ElementsAre("0-10 completed", "10-18 completed"));
    EXPECT_EQ(store->last_completed(toy_info, Stage::load, no_end)->edges, (Edges{hash_of(9, 0), hash_of(17, 1)}));
    EXPECT_EQ(store->last_completed(toy_info, Stage::load, 10)->range, (Range{0, 10}));
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 18, 18}));
    EXPECT_THAT(changes(), ElementsAre("1 transform appended 0-27", "2 transform rolled_back 18-27",
                                       "3 transform replaced 15-18"));
}

TEST_P(StoreTest, CoverageHasTheLongestRunsAfterEachCommit) {
    write({0, 25});
    write({40, 70});
    mark({25, 45}, Status::failed, "down");
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-25 completed", "25-40 failed", "40-70 completed"));
    write({25, 40}, {.derived = true});
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-25 completed", "25-40 completed", "40-70 completed"));
    EXPECT_THAT(runs(Stage::transform), ElementsAre("0-70 completed"));
    write({25, 40});
    EXPECT_THAT(runs(Stage::load), ElementsAre("0-70 completed"));
    write({50, 60}, {.raw = true});
    EXPECT_THAT(runs(Stage::transform), ElementsAre("0-50 completed", "60-70 completed"));
    EXPECT_EQ(store->recount(), store->coverage());
}

TEST_P(StoreTest, OneCommitReplacesOneLoadersRowsAndClearsAnothers) {
    write({0, 30});
    write(*store, plan({0, 30}, {.derived = true}, 0, 0, game_info));
    const Commit clear{{Clear{&game_info, {15, no_end}}}};
    EXPECT_THROW(write(*store, plan({20, 30}, everything, 1, 1), clear), LinkConflict);
    EXPECT_EQ(stored(games), positions({0, 30}));

    write(*store, plan({20, 30}, everything, 1, 0), clear);
    EXPECT_EQ(stored(games), positions({0, 15}));
    EXPECT_THAT(runs(Stage::transform, "games"), ElementsAre("0-15 completed"));
    EXPECT_EQ(store->checkpoint("games"), (Checkpoint{"games", 0, 15, 15}));
    EXPECT_THAT(changes(), testing::Contains("3 transform rolled_back 15-30"));
    EXPECT_THAT(store->requests(), IsEmpty());
}

TEST_P(StoreTest, RefusesRowsWhoseInputsWereReplacedAndTakesThoseWhoseInputsGrew) {
    write({0, 15});
    const auto guard = [&] {
        return Commit{.guard = {store->last_change(), {{"toys", Stage::load, {10, 15}, RangeSet({10, 15})}}}};
    };
    const Commit before_the_reorg = guard();
    write(*store, plan({10, 15}, everything, 1, 0));
    const Replace step = plan({10, 15}, {.derived = true}, 0, 0, game_info);
    EXPECT_THROW(write(*store, step, before_the_reorg), StaleBasis);
    EXPECT_THAT(stored(games), IsEmpty());

    const Commit after_it = guard();
    write(*store, plan({15, 18}, everything, 1, 1));
    write({0, 10});
    write(*store, step, after_it);
    EXPECT_EQ(stored(games), positions({10, 15}));
}

}  // namespace
}  // namespace chainkeep::store_tests
