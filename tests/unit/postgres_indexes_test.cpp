// When PostgreSQL puts off a partition's indexes, and when it builds them.
#include <future>
#include <ranges>

#include "base/stop.hpp"
#include "codec/hex.hpp"
#include "store/postgres/connection.hpp"
#include "store_fixture.hpp"

namespace chainkeep::store_tests {
namespace {

using testing::ElementsAre;

const TableOf<Link> dolls = [] {
    TableOf<Link> table = toy_table("dolls", [](const Link& link) { return link.hash; });
    table.lookups = {"hash"};
    return table;
}();
const LoaderInfo doll_info{"toys", Layer::consensus, 1, &raw_toys, nullptr, {&dolls}};

constexpr Packing between_pieces{Packing::Rows::history, Packing::When::if_crowded};
constexpr Packing at_the_end{Packing::Rows::history, Packing::When::now};

class PostgresIndexTest : public StoreTest {
  protected:
    /// With this much asked for, a partition has 1,600 positions.
    void SetUp() override {
        StoreTest::SetUp();
        if (IsSkipped()) return;
        store->migrate({&dolls});
        store->commit(Ask{"toys", {0, 8000}, 8000});
    }

    postgres::Connection connect() const { return {options.location, "test", /*guards_password=*/false}; }
    std::string in_schema(std::string_view table) const {
        return fmt::format("{}.{}", options.consensus_schema, table);
    }

    void fill(Range range, Range part_of) const {
        Replace step = plan(range, everything, 0, 0, doll_info);
        step.part_of = part_of;
        std::vector<Link> links;
        for (const Position position : positions(range)) links.push_back({position, hash_of(position, 0)});
        const auto draft = store->draft();
        draft->add(dolls.rows_of(links));
        draft->commit({{step}});
    }

    void pack(Packing why, const std::stop_token& stop = {}) const { store->pack(doll_info, all_positions, why, stop); }

    /// Each with the count of its indexes on `hash`.
    std::vector<std::string> partitions() const {
        const auto rows = connect().run(fmt::format(
            "SELECT tablename || ' ' || count(*) FILTER (WHERE indexdef LIKE '%(hash, slot)') FROM pg_indexes "
            "WHERE schemaname = '{}' AND tablename LIKE 'dolls_p%' GROUP BY tablename ORDER BY tablename",
            options.consensus_schema));
        return rows | std::views::join | std::ranges::to<std::vector>();
    }

    void await_lock_waiters(size_t count) const {
        postgres::Connection watcher = connect();
        const std::string waiters =
            fmt::format("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%{}%'",
                        options.consensus_schema);
        while (watcher.run(waiters).size() < count) sleep_seconds(0.01, {});
    }

    /// A build waits for as long as this session stays in its transaction.
    postgres::Connection writer_of(std::string_view partition) const {
        postgres::Connection writer = connect();
        writer.run(fmt::format("BEGIN; LOCK TABLE {} IN ROW EXCLUSIVE MODE", in_schema(partition)));
        return writer;
    }
};

INSTANTIATE_TEST_SUITE_P(Partitions, PostgresIndexTest, testing::Values("CHAINKEEP_TEST_POSTGRES_URL"));

TEST_P(PostgresIndexTest, ABackfillIndexesEachPartitionOnceItIsFullAndCanBeSearchedMeanwhile) {
    fill({0, 1590}, {0, 8000});
    pack(between_pieces);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 0"));
    const Search by_hash{.matches = {{{"hash"}, {to_hex(hash_of(700, 0))}}}};
    std::vector<Position> found;
    store->find(dolls, by_hash, [&](const StoredRow& row) { found.push_back(row.number("slot")); });
    EXPECT_THAT(found, ElementsAre(700));

    fill({1590, 1610}, {0, 8000});
    pack(between_pieces);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1", "dolls_p1600 0"));
}

TEST_P(PostgresIndexTest, AFailedChunkDoesNotHoldUpThePartitionsIndexes) {
    mark({0, 10}, Status::failed, "no reply");
    fill({10, 1600}, {0, 8000});
    pack(between_pieces);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1"));
}

TEST_P(PostgresIndexTest, ARunThatEndsLeavesAPartitionOnlyToAWorkerThatIsFillingIt) {
    fill({0, 10}, {0, 8000});
    auto claim = store->claim("toys", {10, 20});
    pack(at_the_end);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 0"));
    claim.reset();
    pack(at_the_end);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1"));
}

TEST_P(PostgresIndexTest, AShortRunAFollowerAndAFillBelowStoredBlocksHaveTheirIndexesAtOnce) {
    fill({0, 10}, {0, 700});
    fill({3200, 3210}, {3200, no_end});
    fill({1600, 1610}, {1600, 3200});
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1", "dolls_p1600 1", "dolls_p3200 1"));
}

TEST_P(PostgresIndexTest, ATableThatHasTheIndexItselfAsInFormat1GetsNoSecond) {
    connect().run(fmt::format("CREATE INDEX ON {} (hash, slot)", in_schema("dolls")));
    fill({0, 1210}, {0, 1200});
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1"));
    pack(at_the_end);
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1"));
}

TEST_P(PostgresIndexTest, TwoProcessesBuildOneIndexWhileAFollowerAndAReaderGoOn) {
    fill({0, 1200}, {0, 1200});
    const auto other = open();
    postgres::Connection writer = writer_of("dolls_p0");
    auto one = std::async(std::launch::async, [&] { pack(at_the_end); });
    auto two = std::async(std::launch::async, [&] { other->pack(doll_info, all_positions, at_the_end, {}); });
    await_lock_waiters(2);

    fill({1200, 1201}, {1200, no_end});
    EXPECT_EQ(stored(dolls), positions({0, 1201}));
    writer.run("COMMIT");
    one.get();
    two.get();
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1", "dolls_p1200 1"));
}

TEST_P(PostgresIndexTest, ABuildThatIsStoppedIsLeftToTheNextRun) {
    fill({0, 1200}, {0, 1200});
    postgres::Connection writer = writer_of("dolls_p0");
    std::stop_source stop;
    auto build = std::async(std::launch::async, [&] { pack(at_the_end, stop.get_token()); });
    await_lock_waiters(1);
    stop.request_stop();
    EXPECT_THROW(build.get(), Interrupted);
    writer.run("COMMIT");
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 0"));

    store = open();
    pack({Packing::Rows::head, Packing::When::if_crowded});
    EXPECT_THAT(partitions(), ElementsAre("dolls_p0 1"));
}

}  // namespace
}  // namespace chainkeep::store_tests
