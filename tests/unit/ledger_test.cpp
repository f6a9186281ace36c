#include "consensus/books/ledger.hpp"

#include <fstream>

#include <unistd.h>

#include "support.hpp"

namespace chainkeep::consensus {
namespace {

/// glibc's own counts leave out small allocations, which go to mimalloc.
size_t resident_bytes() {
    size_t mapped = 0;
    size_t resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * getpagesize();
}

TEST(Ledger, CutsASyncPenaltyToWhatIsLeftAfterAFullWithdrawal) {
    Ledger ledger({100, 200});
    Account& account = ledger.open(7);
    account.opening_balance = 1000;
    account.withdrawable_slot = 128;
    ledger.expect_sync_penalty(7);
    ledger.book(7, 130, &Account::withdrawals, 990);
    ledger.book(7, 120, &Account::sync_penalties, -10);
    ledger.book(7, 131, &Account::sync_penalties, -10);
    ledger.book(7, 132, &Account::sync_rewards, 4);
    ledger.book(7, 133, &Account::sync_penalties, -10);
    ledger.cut_penalties_at_zero();
    // All 10 before the withdrawal, nothing of an empty balance, and then the 4 that it has earned.
    EXPECT_EQ(account.sync_penalties, -14);
    EXPECT_EQ(account.unexplained(), 0);
}

TEST(Ledger, TakesNoMemoryForTheVotesOfValidatorsThatHaveLeft) {
    constexpr uint64_t validators_that_left = 50'000;
    Ledger ledger({0, 7200});
    for (uint64_t index = 0; index < validators_that_left; ++index) ledger.open(index).withdrawable_slot = 0;
    const size_t before = resident_bytes();
    for (Position slot = 0; slot < 7200; slot += 32) {
        for (uint64_t index = 0; index < validators_that_left; ++index)
            ledger.book(index, slot, &Account::vote_rewards, 0);
    }
    EXPECT_LT(resident_bytes(), before + (64 << 20));
}

}  // namespace
}  // namespace chainkeep::consensus
