// How a Parquet store lays out its files.
#include <fstream>
#include <random>

#include "codec/hex.hpp"
#include "store/parquet/file_index.hpp"
#include "store/parquet/merge_plan.hpp"
#include "store_fixture.hpp"
#include "table/derivation.hpp"

namespace chainkeep::store_tests {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using Rows = Packing::Rows;
using When = Packing::When;

class ParquetTest : public StoreTest {
  protected:
    std::string path_of(std::string_view table) const { return fmt::format("{}/consensus/{}", folder.path(), table); }

    /// As in `0-10`.
    std::vector<std::string> files(std::string_view table = "toys") const {
        std::vector<std::string> found;
        for (const auto& [name, entry] : os::list(path_of(table))) {
            if (const auto range = range_of_file(name); range && !range->empty())
                found.push_back(fmt::format("{}-{}", range->begin, range->end));
        }
        return found;
    }

    void write_chunks(Range range, uint64_t size = chunk_size) const {
        for (const Range chunk : split_on_grid(range, size)) write(chunk);
    }
};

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
        if (position % 20 == 19) store->pack(toy_info, {0, position + 1}, {Rows::head, When::now}, {});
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

TEST_P(ParquetTest, WhatABackfillHasMergedIsLeftAloneByAnotherProcessAtTheHead) {
    write_chunks({0, 30});
    write_chunks({40, 50});
    store->pack(toy_info, all_positions, {Rows::history, When::now}, {});
    EXPECT_THAT(files(), ElementsAre("0-30", "40-50"));

    store = open();
    write_chunks({50, 53}, 1);
    store->pack(toy_info, all_positions, {Rows::head, When::if_crowded}, {});
    EXPECT_THAT(files(), ElementsAre("0-30", "40-50", "50-51", "51-52", "52-53"));
    store->pack(toy_info, all_positions, {Rows::head, When::now}, {});
    EXPECT_THAT(files(), ElementsAre("0-30", "40-50", "50-53"));
    store->pack(toy_info, all_positions, {Rows::all, When::now}, {});
    EXPECT_THAT(files(), ElementsAre("0-30", "40-53"));
}

TEST_P(ParquetTest, WithoutItsJournalOnlyTheFilesThatCameAtTheHeadAreMerged) {
    write_chunks({0, 20});
    write_chunks({20, 23}, 1);
    fs::remove_all(folder.path() + "/.chainkeep");
    store = open();
    store->pack(toy_info, all_positions, {Rows::head, When::now}, {});
    EXPECT_THAT(files(), ElementsAre("0-10", "10-20", "20-23"));
}

TEST_P(ParquetTest, ABackfillsEarlyCopyIsShownOnlyLaterAndOnlyIfItsInputsAreUnchanged) {
    write_chunks({0, most_files_merged}, 1);
    store->pack(toy_info, all_positions, {Rows::history, When::if_crowded}, {});
    EXPECT_EQ(files().size(), most_files_merged);

    Replace step = plan({249, 250}, {.derived = true}, 1, 0);
    step.from = Stage::transform;
    std::erase_if(step.spans, [](const Span& span) { return span.stage == Stage::load; });
    write(*store, step);
    store->pack(toy_info, all_positions, {Rows::history, When::now}, {});
    EXPECT_THAT(files("raw_toys"), ElementsAre("0-250"));
    store->scan(toys, {249, 250}, [](const StoredRow& row) { EXPECT_EQ(row.hash("hash"), hash_of(249, 1)); });
    EXPECT_EQ(stored(toys), positions({0, 250}));
}

TEST_P(ParquetTest, AFileIsCutByTheChunkOnlyWhereMoreIsToBeReplaced) {
    write({0, 80});
    Replace step = plan({20, 30});
    step.part_of = {20, 50};
    write(*store, step);
    EXPECT_THAT(files(), ElementsAre("0-20", "20-30", "30-40", "40-50", "50-80"));
    EXPECT_EQ(stored(toys), positions({0, 80}));
}

TEST_P(ParquetTest, AFileThatAUserRemovesOrAJournalThatIsDamagedDoesNotMisleadAReader) {
    write_chunks({0, 30});
    const std::string journal = folder.path() + "/.chainkeep/consensus/files/toys";
    fs::resize_file(journal, fs::file_size(journal) - 30);
    EXPECT_EQ((store = open(), stored(toys)), positions({0, 30}));
    write({30, 40});
    fs::remove(path_of("toys") + "/000000000000-000000000009.parquet");
    EXPECT_EQ(stored(toys), positions({10, 40}));
    write({40, 50});
    EXPECT_THAT(files(), ElementsAre("10-20", "20-30", "30-40", "40-50"));
}

TEST_P(ParquetTest, ACopyThatKeptItsTimesAndLostAFileOfItsTwinLosesNothing) {
    write_chunks({0, 20});
    const test::ScratchFolder copy;
    fs::copy(folder.path(), copy.path(), fs::copy_options::recursive);
    fs::remove(copy.path() + "/.chainkeep/consensus/twin/toys/000000000000-000000000009.parquet");
    for (const auto& entry : fs::recursive_directory_iterator(copy.path()))
        fs::last_write_time(entry, fs::last_write_time(folder.path() / fs::relative(entry, copy.path())));
    options.location = copy.path();
    store = open();
    write({20, 30});
    EXPECT_EQ(stored(toys), positions({0, 30}));
}

TEST_P(ParquetTest, WhatADeadProcessHadStagedIsRemovedAndALiveOnesIsNot) {
    const auto draft = store->draft();
    draft->add(toys.rows_of(std::vector<Link>{{1}}));
    const std::string staging = folder.path() + "/.chainkeep/consensus/staging";
    std::ofstream(staging + "/7.1") << "rows";
    open();
    EXPECT_EQ(os::list(staging).size(), 1);
    EXPECT_FALSE(fs::exists(staging + "/7.1"));
}

TEST_P(ParquetTest, LargeFilesAreMergedAndCutByTheirBytesAndStayOpenToLookUps) {
    static std::vector<std::string> noise;
    std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed());
    for (noise.clear(); noise.size() < 30;) {
        std::string& text = noise.emplace_back();
        while (text.size() < 80'000) text += fmt::format("{:016x}", random());
    }
    TableOf<Link> table = toy_table("noise", [](const Link& link) { return link.hash; });
    table.add_fields({{"text", "", [](const Link& link) { return Payload{noise.at(link.position)}; }}});
    table.lookups = {"hash"};
    const LoaderInfo loader{"noise", Layer::consensus, 1, nullptr, nullptr, {&table}};
    store->migrate({&table});
    const auto write_noise = [&](Range range) {
        const auto draft = store->draft();
        for (const Position position : positions(range))
            draft->add(table.rows_of(just(Link{position, hash_of(position, 0)})));
        draft->commit({{plan(range, {.derived = true}, 0, 0, loader)}});
    };
    const auto expect_whole = [&] {
        std::vector<std::string> texts;
        store->scan(table, all_positions, [&](const StoredRow& row) { texts.emplace_back(row.text("text")); });
        EXPECT_TRUE(texts == noise);
        for (const Position position : {0, 17, 29})
            EXPECT_EQ(store->search(table, {.matches = {{{"hash"}, {to_hex(hash_of(position, 0))}}}}).rows.count, 1);
    };
    for (const Range chunk : split_on_grid({0, 30}, chunk_size)) write_noise(chunk);

    store->pack(loader, all_positions, {Rows::history, When::now}, {});
    EXPECT_THAT(files("noise"), ElementsAre("0-30"));
    expect_whole();
    // Decoding would have joined the row groups.
    FileIndex index;
    const FileId merged{"noise", {0, 30}};
    const auto file = os::File::open(path_of("noise/" + file_name(merged.range)));
    EXPECT_THAT(index.candidates(merged, file, table, {.range = {11, 13}}).groups, ElementsAre(11, 12));
    EXPECT_THAT(index.candidates(merged, file, table, {.matches = {{{"hash"}, {to_hex(hash_of(17, 0))}}}}).groups,
                ElementsAre(17));
    for (const auto& entry : fs::recursive_directory_iterator(folder.path() + "/.chainkeep/consensus/retired"))
        EXPECT_TRUE(entry.is_directory() || entry.file_size() < 100'000) << entry.path() << " keeps its room";

    write_noise({10, 20});
    EXPECT_THAT(files("noise"), ElementsAre("0-10", "10-20", "20-30"));
    expect_whole();
}

/// Files of one position each, and the merges that are planned for them, as in `0-3 final`.
std::vector<std::string> merges_of(size_t count, uint64_t megabytes, Generation generation, Packing why) {
    std::vector<ListedFile> files;
    for (const Position position : positions({0, count})) files.push_back({{position, position + 1}, generation});
    std::vector<std::string> found;
    for (const Merge& merge : plan_merges(files, [&](Range /*file*/) { return megabytes << 20; }, why)) {
        found.push_back(fmt::format("{}-{} {}", merge.inputs.front().begin, merge.inputs.back().end,
                                    merge.generation == Generation::final ? "final" : "gathered"));
    }
    return found;
}

TEST(MergePlan, ABackfillMakesOnlyFullFilesUntilItEnds) {
    using enum Generation;
    EXPECT_THAT(merges_of(10, 64, fresh, {Rows::history, When::if_crowded}), ElementsAre("0-4 final", "4-8 final"));
    EXPECT_THAT(merges_of(300, 0, fresh, {Rows::history, When::now}), ElementsAre("0-250 final", "250-300 final"));
    EXPECT_THAT(merges_of(6, 64, fresh, {Rows::history, When::now}),
                ElementsAre("0-4 final", "4-5 final", "5-6 final"));
    EXPECT_THAT(merges_of(300, 0, fresh, {Rows::history, When::if_crowded}), ElementsAre("0-250 final"));
    EXPECT_THAT(merges_of(2, 200, fresh, {Rows::history, When::now}), ElementsAre("0-1 final", "1-2 final"));
}

TEST(MergePlan, TheHeadsFilesAreGatheredOnceAndThenWaitForAFullFile) {
    using enum Generation;
    constexpr Packing hourly{Rows::head, When::now};
    EXPECT_THAT(merges_of(300, 0, fresh, hourly), ElementsAre("0-300 gathered"));
    EXPECT_THAT(merges_of(3, 64, gathered, hourly), IsEmpty());
    EXPECT_THAT(merges_of(5, 64, gathered, hourly), ElementsAre("0-4 final"));
    EXPECT_THAT(merges_of(300, 1, final, hourly), IsEmpty());
}

}  // namespace
}  // namespace chainkeep::store_tests
