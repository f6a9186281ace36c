#include "consensus/books/departures.hpp"

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

/// The spec's `slash_validator` takes this part of the effective balance.
int64_t penalty_quotient(const ChainSpec& spec, Position slot) {
    const auto [fork, usual] = slot >= spec.start_of(Fork::electra)     ? std::pair("ELECTRA", 4096)
                               : slot >= spec.start_of(Fork::bellatrix) ? std::pair("BELLATRIX", 32)
                                                                        : std::pair("ALTAIR", 64);
    const uint64_t quotient = spec.number(fmt::format("MIN_SLASHING_PENALTY_QUOTIENT_{}", fork)).value_or(usual);
    return std::max<int64_t>(static_cast<int64_t>(quotient), 1);
}

/// The spec's `process_slashings` takes whole increments before Electra, and from then on the same for each increment.
int64_t penalty_step(const ChainSpec& spec, Position slot, int64_t effective_balance) {
    const int64_t increment =
        std::max<int64_t>(static_cast<int64_t>(spec.number("EFFECTIVE_BALANCE_INCREMENT").value_or(1'000'000'000)), 1);
    return slot < spec.start_of(Fork::electra) ? increment : std::max<int64_t>(effective_balance / increment, 1);
}

}  // namespace

DayDepartures::DayDepartures(const DayInputs& inputs, Ledger& ledger) : inputs_(inputs), ledger_(ledger) {
    inputs.scan(leaving_validators(), {"epoch", "balance", "effective_balance", "slashed", "withdrawable_epoch"},
                inputs.with_margins, [&](const StoredRow& row) {
                    states_[{row.number("epoch"), row.number("validator_index")}] = {
                        gwei(row, "balance"), gwei(row, "effective_balance"), row.number("slashed") != 0,
                        row.number("withdrawable_epoch")};
                });
    book_first_penalties();
    find_second_penalties();
    find_consolidations();
}

const DayDepartures::State* DayDepartures::state_of(uint64_t epoch, uint64_t index) const {
    const auto found = states_.find({epoch, index});
    return found == states_.end() ? nullptr : &found->second;
}

void DayDepartures::book_first_penalties() {
    std::set<std::pair<Position, uint64_t>> named;
    visit_slashed(inputs_.table_scan(), inputs_.day,
                  [&](Position slot, uint64_t index) { named.emplace(slot, index); });
    for (const auto& [slot, index] : named) {
        Account* account = ledger_.find(index);
        // A slashing may also name validators that it cannot slash.
        const State* state = state_of(slot / inputs_.spec.slots_per_epoch(), index);
        if (account == nullptr || state == nullptr || !state->slashed || std::exchange(account->is_slashed, true))
            continue;
        ledger_.book(index, slot, &Account::slashing_penalties,
                     -(state->effective_balance / penalty_quotient(inputs_.spec, slot)));
    }
}

void DayDepartures::find_second_penalties() {
    for (const auto& [key, state] : states_) {
        const auto [epoch, index] = key;
        if (!state.slashed || epoch + inputs_.spec.slashing_epochs() / 2 != state.withdrawable_epoch ||
            !inputs_.day.contains(start_after(epoch)) || ledger_.find(index) == nullptr)
            continue;
        second_penalties_.push_back({epoch, index, state});
        ledger_.start_tally(index, {start_after(epoch), start_after(epoch + 1)});
    }
}

void DayDepartures::find_consolidations() {
    inputs_.scan(next_consolidations(), {"epoch", "source_index", "target_index"}, inputs_.with_margins,
                 [&](const StoredRow& row) {
                     const uint64_t epoch = row.number("epoch");
                     const uint64_t source = row.number("source_index");
                     const State* state = state_of(epoch, source);
                     if (state == nullptr || state->slashed || state->withdrawable_epoch != epoch + 1 ||
                         !inputs_.day.contains(start_after(epoch)))
                         return;
                     consolidations_.push_back({epoch, source, *state, row.number("target_index")});
                     ledger_.start_tally(source, {start_after(epoch), start_after(epoch) + 1});
                 });
}

void DayDepartures::book_consolidations() {
    for (const auto& [epoch, source, before, target] : consolidations_) {
        const int64_t amount = std::min(before.balance + ledger_.tally(source), before.effective_balance);
        ledger_.book(source, start_after(epoch), &Account::consolidations_out, amount);
        ledger_.book(target, start_after(epoch), &Account::consolidations_in, amount);
    }
}

void DayDepartures::book_second_penalties() {
    for (const Event& event : second_penalties_) {
        const State* after = state_of(event.epoch + 1, event.index);
        if (after == nullptr) continue;
        const Position slot = start_after(event.epoch);
        const int64_t lost = std::max<int64_t>(event.before.balance + ledger_.tally(event.index) - after->balance, 0);
        // A penalty that empties the balance is cut short.
        const int64_t step =
            after->balance == 0 ? 1 : penalty_step(inputs_.spec, slot - 1, event.before.effective_balance);
        ledger_.book(event.index, slot, &Account::slashing_penalties, -((lost + step / 2) / step * step));
    }
}

}  // namespace chainkeep::consensus
