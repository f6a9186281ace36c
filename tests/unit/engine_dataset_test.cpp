#include "codec/hex.hpp"
#include "engine/run/reply_jobs.hpp"
#include "execution/dataset.hpp"
#include "support.hpp"
#include "toy_loaders.hpp"

namespace chainkeep::test {
namespace {

using execution::Subject;
using testing::IsEmpty;
using WordRow = const execution::SubjectItem<std::string_view>&;

const auto raw_words = execution::raw_table("words");
const auto words = execution::subject_table<std::string_view>(
    "words", "", {"word_index"},
    {{"word_index", "", [](WordRow r) { return r.index; }}, {"value", "", [](WordRow r) { return r.item; }}});

/// It asks about each block but the first, by its hash, and has a row for each word of the reply.
const execution::Dataset dataset{
    .info = {.name = "words",
             .layer = Layer::execution,
             .version = 1,
             .raw = &raw_words,
             .derived = {&words},
             .inputs = {"blocks"}},
    .replies = {.needs_state = false},
    .requests = [](const Subject& block) -> std::vector<Request> {
        if (block.number == 0) return {};
        return {{"toy_words", to_hex(block.hash)}};
    },
    .read =
        [](const Subject& block, Json result, Batch& batch) {
            uint64_t index = 0;
            for (const Json& word : result.items()) batch.add(words, {block, word.text(), index++});
        },
};

class ExecutionDataset : public ToyTest {
  protected:
    ExecutionDataset() { script = {.head = 44, .finalized = 29}; }

    /// Syncs the dataset from a node that names the block whose hash it is given.
    void sync_words(const Bounds& bounds, const Scope& scope = ToyFlags().scope) {
        auto process = start({.scope = scope, .loaders = {"blocks"}});
        process.add(execution::loader_of(dataset));
        process.source.answer = [](const Question& question) {
            return fmt::format(R"([ "{}",  "end" ])", name_in(from_hex(question.requests().front().body)));
        };
        process.sync(bounds);
    }

    Questions questions(Range range) {
        const Coverage coverage = store.coverage();
        return execution::loader_of(dataset)->as<FetchedLoader>()->questions(range, {}, inputs_of(store, coverage));
    }

    void expect_words_of_blocks_1_and_2() const {
        EXPECT_EQ(store.values("words"), (Values{{1, "a1"}, {1, "end"}, {2, "a2"}, {2, "end"}}));
        EXPECT_EQ(store.values("words", "block_timestamp"), (Values{{1, "12"}, {1, "12"}, {2, "24"}, {2, "24"}}));
        const std::string first = to_hex(hash_of("a1"));
        const std::string second = to_hex(hash_of("a2"));
        EXPECT_EQ(store.values("words", "block_hash"), (Values{{1, first}, {1, first}, {2, second}, {2, second}}));
    }

    const Values replies{{1, R"([ "a1",  "end" ])"}, {2, R"([ "a2",  "end" ])"}};
};

TEST_F(ExecutionDataset, AsksAboutEachStoredBlockWhetherItIsLoadedOrDerivedOrBoth) {
    start({.scope = {.raw = true}, .loaders = {"blocks"}}).sync({.start = 0, .end = 2});
    start({.scope = {.derived = true}, .loaders = {"blocks"}}).sync({.start = 2, .end = 3});
    start({.loaders = {"blocks"}}).sync({.start = 3, .end = 5});

    Values asked;
    for (const auto& question : questions({0, 4}))
        asked.emplace_back(question->position(), name_in(from_hex(question->requests().front().body)));

    EXPECT_EQ(asked, (Values{{1, "a1"}, {2, "a2"}, {3, "a3"}}));
}

TEST_F(ExecutionDataset, ASyncStoresItsRowsAndKeepsEachReplyByteForByte) {
    sync_words({.start = 0, .end = 3});

    expect_words_of_blocks_1_and_2();
    EXPECT_EQ(store.values("raw_words", "payload"), replies);
    EXPECT_EQ(store.checkpoint("words")->next, 3);
}

TEST_F(ExecutionDataset, ASyncWithoutRawRowsKeepsNoReply) {
    sync_words({.start = 0, .end = 3}, {.derived = true});

    expect_words_of_blocks_1_and_2();
    EXPECT_THAT(store.values("raw_words", "payload"), IsEmpty());
}

TEST_F(ExecutionDataset, ReplayingTheRepliesWithNoNodeGivesTheSameRows) {
    sync_words({.start = 0, .end = 3}, {.raw = true});
    EXPECT_THAT(store.values("words"), IsEmpty());

    auto process = start({.loaders = {"blocks"}, .has_node = false});
    process.add(execution::loader_of(dataset));
    process.transform();

    expect_words_of_blocks_1_and_2();
    EXPECT_EQ(store.values("raw_words", "payload"), replies);
}

TEST_F(ExecutionDataset, ARangeThatLacksABlockIsBadData) {
    start({.loaders = {"blocks"}}).sync({.start = 0, .end = 4});
    start({.loaders = {"blocks"}}).sync({.start = 5, .end = 8});

    EXPECT_REFUSED(questions({0, 8}), BadData, "the store lacks some of blocks 0 to 7");
}

TEST_F(ExecutionDataset, AChunkThatIsRecordedWithoutOneOfItsBlocksFails) {
    script.empty = {14};

    EXPECT_REFUSED(sync_words({}), GaveUp, "words: blocks 10 to 19 failed: the store lacks some of blocks 10 to 19");
    EXPECT_EQ(store.coverage().completed("words", Stage::transform).ranges(), (std::vector<Range>{{0, 10}, {20, 30}}));
}

}  // namespace
}  // namespace chainkeep::test
