#pragma once

#include "consensus/books/calendar.hpp"
#include "consensus/books/ledger.hpp"
#include "table/loader.hpp"

namespace chainkeep::consensus {

const Table& validator_days_table();
const Table& unexplained_days_table();

/// Adds a day's rows of both tables, at its last slot.
void add_day(const ChainSpec& spec, const Ledger& ledger, Batch& batch);

}  // namespace chainkeep::consensus
