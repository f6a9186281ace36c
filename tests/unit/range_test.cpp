#include "base/range.hpp"

#include <bitset>
#include <random>

#include "support.hpp"

namespace chainkeep {
namespace {

TEST(RangeSet, AgreesWithABitsetAndStaysMinimal) {
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
    RangeSet set;
    std::bitset<64> model;
    for (int step = 0; step < 5000; ++step) {
        const Position begin = random() % 56;
        const Range range{begin, begin + random() % 8};
        const bool adding = random() % 2 == 0;
        adding ? set.add(range) : set.remove(range);
        for (Position position = range.begin; position < range.end; ++position) model[position] = adding;

        std::bitset<64> held;
        for (const Range part : set.ranges()) {
            for (Position position = part.begin; position < part.end; ++position) held[position] = true;
        }
        ASSERT_EQ(held, model);
        ASSERT_EQ(set.ranges().size(), (model & ~(model << 1)).count());
    }
}

TEST(Range, IsCutOnTheGridAndNowhereElse) {
    EXPECT_THAT(split_on_grid({95, 301}, 100),
                testing::ElementsAre(Range{95, 100}, Range{100, 200}, Range{200, 300}, Range{300, 301}));
    EXPECT_THAT(split_on_grid({5, 5}, 100), testing::IsEmpty());
}

}  // namespace
}  // namespace chainkeep
