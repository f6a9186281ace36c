#include "consensus/books/tables.hpp"

#include "consensus/slot_table.hpp"

namespace chainkeep::consensus {
namespace {

/// A node may round each of an epoch's three votes the other way than the protocol does.
constexpr int64_t rounding_an_epoch = 3;

struct Day {
    const ChainSpec& spec;
    Position last_slot;
    Timestamp midnight;

    Slot slot() const { return Slot{last_slot}; }
    Timestamp time() const { return spec.time_of(slot()); }
};

using Row = const ItemOf<Day, Account>&;

const auto validator_days = slot_table<Day, Account>(
    "validator_days",
    "Each validator's books for each UTC day, at the day's last slot. Amounts are in gwei, and a penalty is negative.",
    {"validator_index"},
    {
        {"validator_index", "The validator.", [](Row r) { return r.item.index; }},
        {"day", "The midnight at which the day begins.", [](Row r) { return r.block.midnight; }},
        {"opening_balance", "At the end of the day before; 0 for a validator that is new.",
         [](Row r) { return r.item.opening_balance; }},
        {"closing_balance", "At the end of this day.", [](Row r) { return r.item.closing_balance; }},
        {"effective_balance", "The larger of those at the opening and at the close.",
         [](Row r) { return r.item.effective_balance; }},
        {"vote_rewards", "For source, target and head votes, which are paid two epochs after theirs begins.",
         [](Row r) { return r.item.vote_rewards; }},
        {"vote_penalties", "For source and target votes that were missed, late or wrong.",
         [](Row r) { return r.item.vote_penalties; }},
        {"sync_rewards", "For signing as a member of the sync committee.", [](Row r) { return r.item.sync_rewards; }},
        {"sync_penalties", "For not signing.", [](Row r) { return r.item.sync_penalties; }},
        {"proposal_rewards", "For the votes and the sync signatures in its blocks.",
         [](Row r) { return r.item.proposal_rewards; }},
        {"whistleblower_rewards", "For the slashings in its blocks.",
         [](Row r) { return r.item.whistleblower_rewards; }},
        {"inactivity_penalties", "Of an inactivity leak; NULL if a node left them out of an answer.",
         [](Row r) { return r.item.knows_inactivity ? std::optional(r.item.inactivity_penalties) : std::nullopt; }},
        {"slashing_penalties", "The penalty on being slashed, and the second one half way to its withdrawal.",
         [](Row r) { return r.item.slashing_penalties; }},
        {"deposits",
         "What reached the balance, less what a switch to compounding or Electra's start sent back to the queue.",
         [](Row r) { return r.item.deposits; }},
        {"consolidations_in", "What it took over from other validators.",
         [](Row r) { return r.item.consolidations_in; }},
        {"consolidations_out", "What it gave to another.", [](Row r) { return r.item.consolidations_out; }},
        {"withdrawals", "What was paid out of the balance.", [](Row r) { return r.item.withdrawals; }},
        {"unexplained", "The part of the change in balance that the columns above do not account for.",
         [](Row r) { return r.item.unexplained(); }},
        {"attestations_due", "The votes that were due in the day's slots.",
         [](Row r) { return r.item.attestations_due; }},
        {"attestations_missed", "Those that no block has.", [](Row r) { return r.item.attestations_missed; }},
        {"attestations_late", "Those that came later than in the next slot.",
         [](Row r) { return r.item.attestations_late; }},
        {"attestations_wrong", "Those that named a wrong head or target.",
         [](Row r) { return r.item.attestations_wrong; }},
        {"proposals_due", "The slots that it was to propose in.", [](Row r) { return r.item.proposals_due; }},
        {"proposals_missed", "Those that have no block.", [](Row r) { return r.item.proposals_missed; }},
        {"sync_duties_due", "The blocks that it was to sign, once for each of its seats.",
         [](Row r) { return r.item.sync_duties_due; }},
        {"sync_duties_missed", "Those that lack its signature.", [](Row r) { return r.item.sync_duties_missed; }},
    },
    {"validator_index"});

/// The item is the account with the largest remainder, and the index counts the accounts.
const auto unexplained_days = slot_table<Day, Account>(
    "unexplained_days", "Each day on which some validator's `unexplained` is more than 3 gwei an epoch.", {},
    {
        {"day", "The midnight at which the day begins.", [](Row r) { return r.block.midnight; }},
        {"validators", "How many such validators there are.", [](Row r) { return r.index; }},
        {"validator_index", "The one with the largest remainder.", [](Row r) { return r.item.index; }},
        {"unexplained", "That remainder, in gwei.", [](Row r) { return r.item.unexplained(); }},
    });

}  // namespace

const Table& validator_days_table() {
    return validator_days;
}

const Table& unexplained_days_table() {
    return unexplained_days;
}

void add_day(const ChainSpec& spec, const Ledger& ledger, Batch& batch) {
    const Range slots = ledger.day();
    const Day day{spec, slots.end - 1, Calendar(spec).midnight_before(slots.begin)};
    const uint64_t epochs_begun = day.last_slot / spec.slots_per_epoch() - (slots.begin - 1) / spec.slots_per_epoch();
    Account worst;
    uint64_t count = 0;
    for (const Account& account : ledger.accounts()) {
        batch.add(validator_days, {day, account, 0});
        if (std::abs(account.unexplained()) <= rounding_an_epoch * static_cast<int64_t>(epochs_begun)) continue;
        ++count;
        if (std::abs(account.unexplained()) > std::abs(worst.unexplained())) worst = account;
    }
    if (count > 0) batch.add(unexplained_days, {day, worst, count});
}

}  // namespace chainkeep::consensus
