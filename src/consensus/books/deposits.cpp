#include "consensus/books/deposits.hpp"

#include <ranges>

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {

DayDeposits::DayDeposits(const DayInputs& inputs) : inputs_(inputs) {
    const Range day = inputs.day;
    inputs.scan(queued_deposits(), {"pubkey", "amount"}, {day.begin - 1, day.begin},
                [&](const StoredRow& row) { of(row).amounts.emplace(day.begin, gwei(row, "amount")); });
    inputs.scan("deposits", {"pubkey", "amount"}, inputs.to_end_of_epoch,
                [&](const StoredRow& row) { of(row).amounts.emplace(row.number("slot"), gwei(row, "amount")); });
    inputs.scan("deposit_requests", {"pubkey", "amount"}, inputs.with_margins, [&](const StoredRow& row) {
        const Position slot = inputs.slot_of_requests(row.number("slot"));
        if (day.contains(slot)) of(row).amounts.emplace(slot, gwei(row, "amount"));
    });
    inputs.scan(queued_deposits(), {"pubkey", "amount"}, {day.end - 1, day.end},
                [&](const StoredRow& row) { of(row).still_queued += gwei(row, "amount"); });
}

void DayDeposits::identify(std::string_view pubkey, uint64_t index) {
    if (const auto key = keys_.find(pubkey); key != keys_.end()) key->second.index = index;
}

void DayDeposits::book(Ledger& ledger) const {
    for (const OfKey& key : keys_ | std::views::values) {
        if (!key.index) continue;
        for (const auto& [slot, amount] : key.amounts) {
            // From Electra a deposit reaches no balance in the slot that brings it, so no tally may count it.
            if (slot < inputs_.spec.start_of(Fork::electra)) {
                ledger.book(*key.index, slot, &Account::deposits, amount);
            } else if (inputs_.day.contains(slot)) {
                ledger.find(*key.index)->deposits += amount;
            }
        }
        ledger.find(*key.index)->deposits -= key.still_queued;
    }
}

void DayDeposits::drop_badly_signed(Ledger& ledger) const {
    for (const OfKey& key : keys_ | std::views::values) {
        Account* account = key.index ? ledger.find(*key.index) : nullptr;
        if (account == nullptr || !account->is_new || key.amounts.empty()) continue;
        for (const int64_t amount : key.amounts | std::views::values | std::views::take(key.amounts.size() - 1)) {
            if (std::abs(account->unexplained() + amount) >= std::abs(account->unexplained())) break;
            account->deposits -= amount;
        }
    }
}

}  // namespace chainkeep::consensus
