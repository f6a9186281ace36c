#include "consensus/books/ledger.hpp"

namespace chainkeep::consensus {

Account& Ledger::open(uint64_t index) {
    accounts_.push_back({index});
    places_.resize(index + 1);
    places_[index] = static_cast<uint32_t>(accounts_.size());
    return accounts_.back();
}

void Ledger::book(uint64_t index, Position slot, Account::Amount column, int64_t amount) {
    const int64_t change = column == &Account::withdrawals || column == &Account::consolidations_out ? -amount : amount;
    if (const auto tally = tallies_.find(index); tally != tallies_.end() && tally->second.slots.contains(slot))
        tally->second.sum += change;
    Account* account = find(index);
    if (account == nullptr || !day_.contains(slot)) return;
    account->*column += amount;
    if (const auto kept = movements_.find(index); kept != movements_.end())
        kept->second.emplace(slot, Movement{column, change});
}

void Ledger::expect_sync_penalty(uint64_t index) {
    const Account* account = find(index);
    if (account != nullptr && account->withdrawable_slot < day_.end) movements_.try_emplace(index);
}

void Ledger::cut_penalties_at_zero() {
    for (const auto& [index, movements] : movements_) {
        Account& account = *find(index);
        int64_t balance = account.opening_balance;
        for (const auto& [slot, movement] : movements) {
            balance += movement.change;
            if (movement.column == &Account::withdrawals && slot >= account.withdrawable_slot) balance = 0;
            if (movement.column == &Account::sync_penalties && balance < 0)
                account.sync_penalties -= std::max(balance, movement.change);
            balance = std::max<int64_t>(balance, 0);
        }
    }
}

}  // namespace chainkeep::consensus
