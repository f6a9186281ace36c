#include "table/coverage.hpp"

#include <random>

#include "support.hpp"

namespace chainkeep {
namespace {

/// The model is a version for each position, where 0 is none.
TEST(Coverage, IsAlwaysTheLongestRunsOfWhatEachPositionWasLastGiven) {
    std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
    std::array<uint32_t, 40> model{};
    const chainkeep::Run other{"a", Stage::transform, {0, 40}};
    Coverage coverage;
    coverage.add(other);
    for (int step = 0; step < 2000; ++step) {
        const Range range{random() % model.size(), random() % model.size() + 1};
        const auto version = static_cast<uint32_t>(random() % 3);
        version == 0 ? coverage.remove("b", Stage::load, range)
                     : coverage.add({.loader = "b", .range = range, .loader_version = version});
        for (Position position = range.begin; position < range.end; ++position) model.at(position) = version;

        std::vector<chainkeep::Run> expected;
        for (Position position = 0; position < model.size(); ++position) {
            if (model.at(position) == 0) continue;
            if (position == 0 || model.at(position - 1) != model.at(position))
                expected.push_back({.loader = "b", .range = {position}, .loader_version = model.at(position)});
            expected.back().range.end = position + 1;
        }
        ASSERT_EQ(coverage.runs("b"), expected) << "at step " << step;
    }
    EXPECT_THAT(coverage.runs("a"), testing::ElementsAre(other));
}

}  // namespace
}  // namespace chainkeep
