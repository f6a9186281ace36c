#include "engine/import/linked_runs.hpp"

#include "support.hpp"

namespace chainkeep {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A block's name is its hash, and its id.
Candidate block(Position position, char name, char parent) {
    return {{position, {static_cast<uint8_t>(name)}, {static_cast<uint8_t>(parent)}}, {name}};
}

std::vector<std::string> runs_of(std::vector<Candidate> candidates) {
    std::vector<std::string> names;
    for (const auto& run : linked_runs(std::move(candidates))) {
        std::string& name = names.emplace_back();
        for (const Candidate& candidate : run) name += candidate.id;
    }
    return names;
}

TEST(LinkedRuns, ABlockCountsOnlyIfAnotherBuildsOnIt) {
    EXPECT_THAT(runs_of({}), IsEmpty());
    EXPECT_THAT(runs_of({block(1, 'a', '0')}), IsEmpty());
    EXPECT_THAT(runs_of({block(1, 'a', '0'), block(2, 'b', 'a'), block(5, 'c', 'b')}), ElementsAre("ab"));
}

TEST(LinkedRuns, OrphansAreLeftOutWhereverTheyStand) {
    EXPECT_THAT(runs_of({block(1, 'a', '0'), block(2, 'X', 'a'), block(2, 'b', 'a'), block(3, 'Y', 'b'),
                         block(4, 'c', 'b'), block(5, 'd', 'c'), block(6, 'Z', 'a')}),
                ElementsAre("abc"));
}

TEST(LinkedRuns, AMissingBlockIsNotBridgedByAnOrphanThatSkipsIt) {
    // The block at 4 is lost, and X would make it look missed.
    EXPECT_THAT(runs_of({block(1, 'a', '0'), block(2, 'b', 'a'), block(3, 'c', 'b'), block(5, 'e', 'd'),
                         block(6, 'X', 'c'), block(6, 'f', 'e'), block(7, 'g', 'f')}),
                ElementsAre("abc", "ef"));
}

TEST(LinkedRuns, OfTwoCopiesTheFirstIsTaken) {
    Candidate copy = block(1, 'a', '0');
    copy.id = "A";
    EXPECT_THAT(runs_of({copy, block(1, 'a', '0'), block(2, 'b', 'a')}), ElementsAre("A"));
}

}  // namespace
}  // namespace chainkeep
