#include <gtest/gtest.h>

#include "node/logs/sampler.hpp"

namespace chainkeep {
namespace {

constexpr Range sampled_run{0, 900};

/// The only logs of a quiet chain.
bool has_rare_log(Position number) {
    return number % 30 == 29;
}

/// Whether a block that is checked has a log that the node has left out. Each of `ends` closes one answer.
bool catches_blind_node(Range blind, const std::vector<Position>& ends) {
    Sampler sampler;
    Position begin = sampled_run.begin;
    for (const Position end : ends) {
        const Range range{std::exchange(begin, end), end};
        execution::LogsByBlock found;
        for (Position number = range.begin; number < range.end; ++number) {
            if (has_rare_log(number) && !blind.contains(number)) found.try_emplace(number);
        }
        for (const Sampler::Search& search : sampler.choose({.range = range, .whole = sampled_run, .found = found})) {
            EXPECT_TRUE(std::ranges::all_of(search, [&](Position number) { return range.contains(number); }));
            const auto checked = std::ranges::find_if(search, has_rare_log);
            if (checked != search.end() && blind.contains(*checked)) return true;
        }
    }
    return false;
}

TEST(Sampler, MeetsAnyQuarterOfARun) {
    const execution::LogsByBlock none;
    const Range whole{1000, 101'000};
    for (int round = 0; round < 50; ++round) {
        Sampler sampler;
        RangeSet unsampled(whole);
        for (const Range range : split_on_grid(whole, 7000)) {
            for (const Sampler::Search& search : sampler.choose({range, whole, {}, none}))
                unsampled.remove({search.front(), search.front() + 1});
        }
        EXPECT_LE(std::ranges::max(unsampled.ranges(), {}, &Range::size).size(), whole.size() / 4);
    }
}

TEST(Sampler, LooksIntoASilenceOfABusyContract) {
    execution::LogsByBlock found;
    for (Position number = 0; number < 1000; ++number) {
        if (number < 600 || number >= 700) found[number];
    }
    EXPECT_TRUE(
        std::ranges::any_of(Sampler().choose({{0, 1000}, all_positions, {}, found}), [](const Sampler::Search& search) {
            return Range{600, 700}.contains(Range{std::ranges::min(search), std::ranges::max(search) + 1});
        }));
}

TEST(Sampler, GoesOnWithASearchThatHasMetNoLogButNotForEver) {
    const execution::LogsByBlock none;
    const auto after = [&](uint64_t in_vain) {
        return Sampler().choose(
            {.range = {1000, 1003}, .whole = all_positions, .found = none, .searched_in_vain = in_vain});
    };
    EXPECT_EQ(after(10), (std::vector<Sampler::Search>{{1000, 1001, 1002}}));
    EXPECT_TRUE(after(0).empty());
    EXPECT_TRUE(after(400).empty());
}

TEST(Sampler, CatchesANodeThatIsBlindToAThirdOfAQuietChainWhereverItsAnswersBegin) {
    // A sampler draws one of 225 offsets, so this many meet nearly all of them.
    constexpr int runs = 1000;
    const std::vector<std::vector<Position>> all_ends{
        {900}, {100, 500, 900}, {100, 200, 300, 400, 500, 600, 700, 800, 900}, {125, 391, 455, 721, 900}};
    for (const auto& ends : all_ends) {
        for (const Range blind : {Range{0, 300}, Range{300, 600}, Range{600, 900}}) {
            int missed = 0;
            for (int run = 0; run < runs; ++run) missed += catches_blind_node(blind, ends) ? 0 : 1;
            EXPECT_EQ(missed, 0) << "blind from " << blind.begin << ", in " << ends.size() << " answers";
        }
    }
}

}  // namespace
}  // namespace chainkeep
