#pragma once

#include "consensus/books/day_inputs.hpp"
#include "consensus/books/ledger.hpp"

namespace chainkeep::consensus {

/// Tells the ledger which validators have a sync penalty on this day. It must come before any booking.
void expect_sync_penalties(const DayInputs& inputs, Ledger& ledger);
/// Books the rewards and penalties for votes, which are paid as the second epoch after theirs begins.
void book_votes(const DayInputs& inputs, Ledger& ledger);
/// Books what blocks paid to their proposers and to the sync committee, and what they withdrew.
void book_blocks(const DayInputs& inputs, Ledger& ledger);
/// Counts the duties that were due in the day's slots, and how they were done.
void count_duties(const DayInputs& inputs, Ledger& ledger);

}  // namespace chainkeep::consensus
