#include "consensus/books/ledger.hpp"

namespace chainkeep::consensus {

Account& Ledger::open(uint64_t index) {
    accounts_.push_back({index});
    places_.resize(index + 1);
    places_[index] = static_cast<uint32_t>(accounts_.size());
    return accounts_.back();
}

void Ledger::book(uint64_t index, Position slot, Account::Amount column, int64_t amount) {
    if (Account* account = find(index); account != nullptr && day_.contains(slot)) account->*column += amount;
    if (const auto tally = tallies_.find(index); tally != tallies_.end() && tally->second.slots.contains(slot))
        tally->second.sum +=
            column == &Account::withdrawals || column == &Account::consolidations_out ? -amount : amount;
}

}  // namespace chainkeep::consensus
