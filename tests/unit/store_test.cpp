// What every store must do. It is driven as the engine drives it, with a toy loader.

#include <numeric>

#include "base/stop.hpp"
#include "codec/hex.hpp"
#include "engine/run/writer.hpp"
#include "store/lease.hpp"
#include "store/state_tables.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint64_t chunk_size = 10;
const Scope everything{.raw = true, .derived = true, .senders = true};

/// A toy block's hash names its position and its branch.
Hash hash_of(Position position, uint8_t branch) {
    return {1, static_cast<uint8_t>(position), static_cast<uint8_t>(position >> 8), branch};
}

TableOf<Link> toy_table(std::string_view name) {
    TableOf<Link> table{
        name,
        "",
        {"slot"},
        {{"slot", "", [](const Link& link) { return link.position; }},
         {"slot_timestamp", "", [](const Link& link) { return Timestamp{static_cast<int64_t>(link.position)}; }},
         {"hash", "", [](const Link& link) { return link.hash; }}}};
    table.by_position = true;
    return table;
}

const auto raw_toys = toy_table("raw_toys");
const auto toys = toy_table("toys");
const LoaderInfo toy_info{"toys", Layer::consensus, 1, &raw_toys, nullptr, {&toys}};

class Toy : public Record {
  public:
    explicit Toy(const Link& link) : link_(link) {}
    Link link() const override { return link_; }
    void add_rows(Batch& batch, const Scope& scope) override {
        if (scope.raw) batch.add(raw_toys, link_);
        if (scope.derived) batch.add(toys, link_);
    }

  private:
    Link link_;
};

class ToyLoader : public Loader {
  public:
    const LoaderInfo& info() const override { return toy_info; }
    std::unique_ptr<Record> restore(const StoredRow& raw) const override {
        return std::make_unique<Toy>(Link{raw.number("slot"), raw.hash("hash")});
    }
};

std::vector<Position> positions(Range range) {
    std::vector<Position> all(range.size());
    std::ranges::iota(all, range.begin);
    return all;
}

/// The parameter is the variable that holds a database's URL, or empty for Parquet.
class StoreTest : public testing::TestWithParam<std::string> {
  protected:
    void SetUp() override {
        const char* url = std::getenv(GetParam().c_str());  // NOLINT(concurrency-mt-unsafe)
        if (url == nullptr && !GetParam().empty())
            GTEST_SKIP() << GetParam() << " is not set; ./dev test starts the databases";
        options = {.location = url != nullptr ? url : folder.path(),
                   .consensus_schema = fmt::format("toys_{}", random_id()),
                   .retry_seconds = 10};
        store = open();
    }

    std::unique_ptr<Store> open() const {
        auto opened = open_store(options, Layer::consensus);
        opened->migrate({&raw_toys, &toys}, StoreInfo{"id", "toynet", chunk_size});
        opened->draft()->commit({.loader = &toy_info, .start = 0});
        return opened;
    }

    Job plan(Range range, const Scope& scope = everything) const {
        return plan_refetch(scope, range, store->spans("toys", all_positions));
    }

    /// The parent of the first block is of `parent_branch`.
    static void write(Store& to, const Job& job, uint8_t branch = 0, uint8_t parent_branch = 0) {
        const ToyLoader loader;
        JobWriter writer(to, loader, job);
        for (const Position position : positions(job.range)) {
            Toy toy({position, hash_of(position, branch)});
            writer.add(toy);
        }
        writer.commit(writer.finish({hash_of(job.range.begin - 1, parent_branch), hash_of(job.range.end - 1, branch)}));
    }
    void write(Range range, const Scope& scope = everything) const { write(*store, plan(range, scope)); }

    std::vector<Position> stored(const Table& table, Range range = all_positions) const {
        std::vector<Position> found;
        store->scan(table, range, [&](const StoredRow& row) { found.push_back(row.number("slot")); });
        return found;
    }

    /// As in `0-10 completed`.
    std::vector<std::string> spans(Stage stage) const {
        std::vector<std::string> found;
        for (const Span& span : store->spans("toys", all_positions)) {
            if (span.stage == stage)
                found.push_back(fmt::format("{}-{} {}", span.range.begin, span.range.end, name_of(span.status)));
        }
        return found;
    }

    std::vector<std::string> changes() const {
        const StateTables& state = state_tables(Layer::consensus);
        std::vector<std::string> found;
        store->scan(state.changes, all_positions, [&](const StoredRow& row) {
            const Change change = state.read_change(row);
            found.push_back(fmt::format("{} {} {} {}-{}", change.id, name_of(change.stage), name_of(change.kind),
                                        change.range.begin, change.range.end));
        });
        return found;
    }

    test::ScratchFolder folder;
    StoreOptions options;
    std::unique_ptr<Store> store;
};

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
    EXPECT_EQ(store->spans("toys", {5, 6}).front().edges, (Edges{hash_of(1, 0), hash_of(9, 0)}));
    EXPECT_EQ(stored(toys), positions({2, 13}));
    EXPECT_EQ(stored(raw_toys, {3, 11}), positions({3, 11}));
}

TEST_P(StoreTest, TheCheckpointWaitsForGapsAndFollowsEachStage) {
    write({10, 3000});
    EXPECT_EQ(store->checkpoint("toys")->next, 0);
    write({0, 10}, {.raw = true});
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 3000, 0}));
    write({0, 10});
    store->draft()->commit({.loader = &toy_info, .start = 50, .finalized = 70});
    store->draft()->commit({.loader = &toy_info, .finalized = 60});
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 3000, 3000, 70}));
}

TEST_P(StoreTest, AStartThatCannotBeFilledDoesNotHoldTheCheckpointBack) {
    store->draft()->commit({.loader = &toy_info, .start = 4});
    write({25, 40});
    record_undone(*store, toy_info, Stage::load, {4, 25}, Status::unavailable, "pruned");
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
    record_undone(*store, toy_info, Stage::load, {0, 12}, Status::failed, "a 'cause'\n");
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-3 failed", "3-6 completed", "6-10 failed", "10-12 failed"));
    EXPECT_EQ(store->spans("toys", {0, 1}).front().error, "a 'cause'\n");
    write({6, 11});
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-3 failed", "3-10 completed", "10-11 completed", "11-12 failed"));
}

TEST_P(StoreTest, RefusesBlocksThatDoNotLinkToEitherNeighbour) {
    write({10, 20});
    EXPECT_REFUSED(write(*store, plan({20, 30}), 1, 1), LinkConflict, "before and from 20");
    EXPECT_REFUSED(write(*store, plan({0, 10}), 1, 1), LinkConflict, "before and from 10");
    EXPECT_EQ(stored(toys), positions({10, 20}));
}

TEST_P(StoreTest, CallsNoBlockFinalThatWasNotHeldAgainstFinality) {
    write({0, 10});
    EXPECT_THROW(store->draft()->commit({.loader = &toy_info, .finalized = 30, .checked = {{.range = {0, 31}}}}),
                 StaleBasis);
    store->draft()->commit({.loader = &toy_info, .finalized = 30});

    const ToyLoader loader;
    const Job job = plan({10, 20});
    JobWriter writer(*store, loader, job);
    Commit commit = writer.finish({hash_of(9, 0), hash_of(9, 0)});
    commit.unfinalized_from = 19;
    EXPECT_THROW(writer.commit(commit), BehindFinality);
    EXPECT_THAT(spans(Stage::load), ElementsAre("0-10 completed"));
}

TEST_P(StoreTest, RefusesAWorkerThatWokeUpLate) {
    const Job late = plan({0, 10}, {.raw = true});
    write({0, 10});
    EXPECT_REFUSED(write(*store, late), StaleBasis, "changed the range first");
    EXPECT_EQ(stored(toys), positions({0, 10}));
}

TEST_P(StoreTest, PackingChangesNoRowAfterManyReplacements) {
    write({0, 30});
    for (int round = 0; round < 3; ++round) {
        write({10, 20});
        store->compact(toy_info, {0, 30}, 1 << 20, {});
        EXPECT_EQ(stored(toys), positions({0, 30}));
        store->compact(toy_info, {0, 30}, 1 << 20, {});
        EXPECT_EQ(stored(raw_toys), positions({0, 30}));
    }
}

TEST_P(StoreTest, ASmallTableIsReplacedWholeAndKeepsAnyText) {
    const TableOf<Setting> notes{"notes",
                                 "",
                                 {"name"},
                                 {{"name", "", [](const Setting& row) { return row.first; }},
                                  {"value", "", [](const Setting& row) { return row.second; }}}};
    store->migrate({&raw_toys, &toys, &notes});
    const std::vector<Setting> last{{"b", "'\"\\N\t\r\n🦏 $$ {x}"}, {"c", ""}};
    for (const auto& rows : {std::vector<Setting>{{"a", "1"}, {"b", "2"}}, last})
        store->replace_whole(std::array{notes.rows_of(rows)});
    std::vector<Setting> found;
    store->read_whole(notes, [&](const StoredRow& row) { found.push_back(read_setting(row)); });
    EXPECT_EQ(found, last);
}

TEST_P(StoreTest, AColumnThatAnUpgradeLetsBeNullKeepsItsValuesAndTakesNulls) {
    const auto table_of = [](auto hash) {
        TableOf<Link> table{
            "marks",
            "",
            {"slot"},
            {{"slot", "", [](const Link& link) { return link.position; }},
             {"slot_timestamp", "", [](const Link& link) { return Timestamp{static_cast<int64_t>(link.position)}; }},
             {"hash", "", hash}}};
        table.by_position = true;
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
        draft->commit({.loader = &loader,
                       .replaces = Commit::Replaces::all_rows,
                       .range = range,
                       .spans = {{.loader = "marks", .stage = Stage::load, .range = range}}});
        store->compact(loader, {0, position + 1}, 1 << 20, {});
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

TEST_P(StoreTest, CommitsFromManyConnectionsAllLand) {
    std::vector<Task> writers;
    writers.reserve(3);
    for (Position first = 0; first < 3; ++first) {
        writers.emplace_back([&, first](const std::stop_token& /*stop*/) {
            const auto own = open();
            for (Position chunk = first; chunk < 21; chunk += 3)
                write(*own, plan_refetch(everything, cell_of(chunk * chunk_size, chunk_size), {}));
        });
    }
    run_together(writers, {});
    EXPECT_EQ(stored(toys), positions({0, 210}));
    EXPECT_EQ(store->checkpoint("toys")->next, 210);
    EXPECT_THAT(changes().back(), testing::StartsWith("21 "));
}

TEST_P(StoreTest, AReorgReplacesAllAboveItsAncestorInOneCommit) {
    write({0, 27});
    const Range orphaned{15, no_end};
    write(*store,
          {.range = {15, 18},
           .scope = everything,
           .basis = completed_within(store->spans("toys", orphaned), orphaned),
           .reorg = Reorg{0, "toys", {15, 27}, hash_of(14, 0), hash_of(26, 0), hash_of(17, 1)}},
          1, 0);
    EXPECT_EQ(stored(toys), positions({0, 18}));
    EXPECT_EQ(stored(raw_toys), positions({0, 18}));
    EXPECT_THAT(spans(Stage::transform), ElementsAre("0-10 completed", "10-18 completed"));
    EXPECT_EQ(store->last_completed("toys", Stage::load, no_end)->edges, (Edges{hash_of(9, 0), hash_of(17, 1)}));
    EXPECT_EQ(store->last_completed("toys", Stage::load, 10)->range, (Range{0, 10}));
    EXPECT_EQ(store->checkpoint("toys"), (Checkpoint{"toys", 0, 18, 18}));
    EXPECT_THAT(changes(), ElementsAre("1 transform appended 0-27", "2 transform rolled_back 18-27",
                                       "3 transform replaced 15-18"));
}

class ParquetTest : public StoreTest {};
INSTANTIATE_TEST_SUITE_P(Files, ParquetTest, testing::Values(""));

TEST_P(ParquetTest, AHalfUpdatedTwinIsNeverPublished) {
    write({0, 10});
    const std::filesystem::path twin = folder.path() + "/.chainkeep/consensus/twin";
    std::filesystem::rename(twin / "toys/000000000000-000000000009.parquet",
                            twin / "toys/000000000050-000000000059.parquet");
    std::filesystem::remove_all(twin / "raw_toys");
    store = open();
    write({10, 20});
    EXPECT_EQ(stored(toys), positions({0, 20}));
    EXPECT_EQ(stored(raw_toys), positions({0, 20}));
}

TEST_P(ParquetTest, MergedFilesKeepTheirRowsAndCanStillBeReplacedInPart) {
    for (const Position position : positions({0, 40})) {
        write({position, position + 1});
        if (position % 4 == 3) store->compact(toy_info, {position - 3, position + 1}, 1 << 20, {});
    }
    const std::filesystem::directory_iterator files(folder.path() + "/consensus/toys");
    EXPECT_LE(std::ranges::distance(files), 4);
    write({10, 20});
    EXPECT_EQ(stored(toys), positions({0, 40}));
}

TEST_P(ParquetTest, ADamagedFileIsNamed) {
    write({0, 10});
    std::filesystem::resize_file(folder.path() + "/consensus/toys/000000000000-000000000009.parquet", 100);
    EXPECT_REFUSED(stored(toys), Error, "toys/000000000000-000000000009.parquet");
}

}  // namespace
}  // namespace chainkeep
