#include "consensus/books/duties.hpp"

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {

void expect_sync_penalties(const DayInputs& inputs, Ledger& ledger) {
    inputs.scan(sync_committee_rewards(), {"reward"}, inputs.to_end_of_epoch, [&](const StoredRow& row) {
        if (row.signed_number("reward") < 0) ledger.expect_sync_penalty(row.number("validator_index"));
    });
}

void book_votes(const DayInputs& inputs, Ledger& ledger) {
    const uint64_t delay = 2 * inputs.spec.slots_per_epoch();
    const Range voted{back_from(inputs.day.begin, delay), back_from(inputs.day.end, delay)};
    inputs.scan(attestation_rewards(), {"source", "target", "head", "inactivity"}, voted, [&](const StoredRow& row) {
        const uint64_t index = row.number("validator_index");
        const Position paid = row.number("slot") + delay;
        for (const std::string_view vote : {"source", "target", "head"}) {
            const int64_t amount = row.signed_number(vote);
            ledger.book(index, paid, amount < 0 ? &Account::vote_penalties : &Account::vote_rewards, amount);
        }
        if (!row.is_null("inactivity")) {
            ledger.book(index, paid, &Account::inactivity_penalties, row.signed_number("inactivity"));
        } else if (Account* account = ledger.find(index)) {
            account->knows_inactivity = false;
        }
    });
}

void book_blocks(const DayInputs& inputs, Ledger& ledger) {
    inputs.scan("withdrawals", {"validator_index", "amount"}, inputs.with_margins, [&](const StoredRow& row) {
        ledger.book(row.number("validator_index"), inputs.slot_of_withdrawals(row.number("slot")),
                    &Account::withdrawals, gwei(row, "amount"));
    });
    inputs.scan(rewards(),
                {"proposer_index", "attestations", "sync_aggregate", "proposer_slashings", "attester_slashings"},
                inputs.to_end_of_epoch, [&](const StoredRow& row) {
                    const uint64_t index = row.number("proposer_index");
                    const Position slot = row.number("slot");
                    ledger.book(index, slot, &Account::proposal_rewards,
                                gwei(row, "attestations") + gwei(row, "sync_aggregate"));
                    ledger.book(index, slot, &Account::whistleblower_rewards,
                                gwei(row, "proposer_slashings") + gwei(row, "attester_slashings"));
                });
    inputs.scan(sync_committee_rewards(), {"reward"}, inputs.to_end_of_epoch, [&](const StoredRow& row) {
        const int64_t amount = row.signed_number("reward");
        ledger.book(row.number("validator_index"), row.number("slot"),
                    amount < 0 ? &Account::sync_penalties : &Account::sync_rewards, amount);
    });
}

void count_duties(const DayInputs& inputs, Ledger& ledger) {
    const auto each = [&](const Dataset& dataset, std::initializer_list<std::string_view> columns, auto count) {
        inputs.scan(dataset, columns, inputs.day, [&](const StoredRow& row) {
            if (Account* account = ledger.find(row.number("validator_index"))) count(*account, row);
        });
    };
    each(attestation_duties(), {"inclusion_delay", "target_correct", "head_correct"},
         [](Account& account, const StoredRow& row) {
             ++account.attestations_due;
             if (row.is_null("inclusion_delay")) return void(++account.attestations_missed);
             if (row.number("inclusion_delay") > 1) ++account.attestations_late;
             if (row.number("target_correct") == 0 || row.number("head_correct") == 0) ++account.attestations_wrong;
         });
    each(proposer_duties(), {"validator_index"}, [&](Account& account, const StoredRow& row) {
        ++account.proposals_due;
        if (!inputs.has_block(row.number("slot"))) ++account.proposals_missed;
    });
    each(sync_participation(), {"validator_index", "participated"}, [](Account& account, const StoredRow& row) {
        ++account.sync_duties_due;
        if (row.number("participated") == 0) ++account.sync_duties_missed;
    });
}

}  // namespace chainkeep::consensus
