#pragma once

#include "consensus/books/calendar.hpp"
#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

/// The stored rows that one day's books are made from.
class DayInputs {
  public:
    DayInputs(const ChainSpec& of, const TableScan& scan, Range slots);

    /// Visits some columns of a dataset's first table, beside its key.
    void scan(const Dataset& dataset, std::initializer_list<std::string_view> columns, Range range,
              const RowVisitor& visit) const;
    /// The same for a table of the blocks.
    void scan(std::string_view table, std::initializer_list<std::string_view> columns, Range range,
              const RowVisitor& visit) const;
    const TableScan& table_scan() const { return scan_; }

    bool has_block(Position slot) const { return blocks_.contains(slot); }
    /// The slot that acted on the requests of this slot's payload. From Gloas it is the next block's.
    Position slot_of_requests(Position slot) const;
    /// The slot that took the withdrawals of this slot's payload from the balances. From Gloas, a payload that is
    /// withheld leaves its withdrawals to the next, although they are already taken.
    Position slot_of_withdrawals(Position slot) const;

    const ChainSpec& spec;
    const Range day;
    const Range with_margins;
    /// The day, and the rest of its last epoch.
    const Range to_end_of_epoch;

  private:
    const TableScan& scan_;
    /// The slot of each block, and whether its payload was withheld.
    std::map<Position, bool> blocks_;
};

/// Visits each validator that a slashing in `range` names. One may be named more than once.
void visit_slashed(const TableScan& scan, Range range, const std::function<void(Position slot, uint64_t index)>& visit);

/// A column of gwei, which the protocol keeps far below 2^63.
inline int64_t gwei(const StoredRow& row, std::string_view column) {
    return static_cast<int64_t>(row.number(column));
}

}  // namespace chainkeep::consensus
