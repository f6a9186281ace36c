#pragma once

#include <deque>
#include <map>

#include "base/range.hpp"
#include "consensus/books/account.hpp"

namespace chainkeep::consensus {

/// The accounts of one day. An amount counts only if it moved a balance in one of the day's slots.
class Ledger {
  public:
    explicit Ledger(Range day) : day_(day) {}

    Range day() const { return day_; }
    const std::deque<Account>& accounts() const { return accounts_; }

    /// The indexes must go up.
    Account& open(uint64_t index);
    /// Null for a validator that has no account.
    Account* find(uint64_t index) {
        return index < places_.size() && places_[index] > 0 ? &accounts_[places_[index] - 1] : nullptr;
    }

    void book(uint64_t index, Position slot, Account::Amount column, int64_t amount);

    /// Only a validator that is named here, before anything is booked, can have its penalties cut.
    void expect_sync_penalty(uint64_t index);
    /// A validator may still be in the sync committee when its balance is paid out. Nodes then tell its whole
    /// penalties, although a balance stops at zero. Within a slot, amounts must have been booked in the spec's order.
    void cut_penalties_at_zero();

    /// From now on, sums up what is booked for that validator in `slots`, which may end after the day does. A
    /// validator has one such tally at most.
    void start_tally(uint64_t index, Range slots) { tallies_[index] = {slots}; }
    int64_t tally(uint64_t index) const { return tallies_.at(index).sum; }

  private:
    struct Tally {
        Range slots;
        int64_t sum = 0;
    };

    struct Movement {
        Account::Amount column;
        int64_t change;
    };

    Range day_;
    std::deque<Account> accounts_;
    /// For each index, one more than its place among the accounts, or 0.
    std::vector<uint32_t> places_;
    std::map<uint64_t, Tally> tallies_;
    /// By index and slot. To bound memory, only for validators that have a sync penalty and can withdraw today.
    std::map<uint64_t, std::multimap<Position, Movement>> movements_;
};

}  // namespace chainkeep::consensus
