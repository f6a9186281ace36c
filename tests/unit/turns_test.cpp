#include "api/http/turns.hpp"

#include <atomic>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "support.hpp"

namespace chainkeep::api {
namespace {

TEST(Turns, OneWhoFindsNoneFreeGivesUpAndLeavesNoTrace) {
    Turns turns(1);
    EXPECT_TRUE(turns.run(0, [&] { EXPECT_FALSE(turns.run(0.001, [] { FAIL(); })); }));
    EXPECT_REFUSED(turns.run(0, [] { throw Error("failed"); }), Error, "failed");
    EXPECT_TRUE(turns.run(0, [] {}));
}

TEST(Turns, ACrowdIsAllServedAndNeverMoreAtOnce) {
    Turns turns(3);
    std::atomic<int> at_work = 0;
    std::atomic<int> served = 0;
    const auto work = [&] {
        EXPECT_LE(++at_work, 3);
        std::this_thread::yield();
        --at_work;
        ++served;
    };
    {
        std::vector<std::jthread> crowd(16);
        for (std::jthread& client : crowd) {
            client = std::jthread([&] {
                for (int i = 0; i < 100; ++i) turns.run(60, work);
            });
        }
    }
    EXPECT_EQ(served, 1600);
}

TEST(Turns, CallersThatComeOneAfterAnotherShareAThread) {
    Turns turns(3);
    std::set<std::thread::id> threads;
    const auto ask = [&] { turns.run(60, [&] { threads.insert(std::this_thread::get_id()); }); };
    ask();
    std::jthread(ask).join();
    EXPECT_EQ(threads.size(), 1U);
}

}  // namespace
}  // namespace chainkeep::api
