#include "consensus/books/day_inputs.hpp"

#include "consensus/blocks/loader.hpp"

namespace chainkeep::consensus {

DayInputs::DayInputs(const ChainSpec& of, const TableScan& scan, Range slots)
    : spec(of),
      day(slots),
      with_margins(Calendar(of).with_margins(slots)),
      to_end_of_epoch{slots.begin, cells_over(slots, of.slots_per_epoch()).end},
      scan_(scan) {
    this->scan("blocks", {}, with_margins, [&](const StoredRow& row) { blocks_[row.number("slot")] = false; });
    this->scan("execution_payload_bids", {"payload_status"}, with_margins,
               [&](const StoredRow& row) { blocks_[row.number("slot")] = row.text("payload_status") == "withheld"; });
}

void DayInputs::scan(const Dataset& dataset, std::initializer_list<std::string_view> columns, Range range,
                     const RowVisitor& visit) const {
    if (!range.empty()) scan_(dataset.info.derived.front()->select(columns), range, visit);
}

void DayInputs::scan(std::string_view table, std::initializer_list<std::string_view> columns, Range range,
                     const RowVisitor& visit) const {
    scan_(blocks_info().table(table).select(columns), range, visit);
}

Position DayInputs::slot_of_requests(Position slot) const {
    if (!spec.has_bids_at(Slot{slot})) return slot;
    const auto next = blocks_.upper_bound(slot);
    return next == blocks_.end() ? no_end : next->first;
}

Position DayInputs::slot_of_withdrawals(Position slot) const {
    for (auto block = std::reverse_iterator(blocks_.lower_bound(slot)); block != blocks_.rend() && block->second;
         ++block)
        slot = block->first;
    return slot;
}

void visit_slashed(const TableScan& scan, Range range, const std::function<void(Position, uint64_t)>& visit) {
    scan(blocks_info().table("proposer_slashings").select({"header_1_proposer_index"}), range,
         [&](const StoredRow& row) { visit(row.number("slot"), row.number("header_1_proposer_index")); });
    scan(blocks_info().table("attester_slashings").select({"att_1_attesting_indices", "att_2_attesting_indices"}),
         range, [&](const StoredRow& row) {
             std::vector<uint64_t> both;
             std::ranges::set_intersection(row.numbers("att_1_attesting_indices"),
                                           row.numbers("att_2_attesting_indices"), std::back_inserter(both));
             for (const uint64_t index : both) visit(row.number("slot"), index);
         });
}

}  // namespace chainkeep::consensus
