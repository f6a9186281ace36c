#include "consensus/payments/proposals.hpp"

#include <ranges>

#include "consensus/blocks/loader.hpp"

namespace chainkeep::consensus {
namespace {

/// The spec's `BUILDER_INDEX_SELF_BUILD`.
constexpr uint64_t self_build = std::numeric_limits<uint64_t>::max();

std::optional<Address> address_in(const StoredRow& row, std::string_view column) {
    return row.is_null(column) ? std::nullopt : std::optional(from_hex<20>(row.text(column)));
}

PayloadFacts::Transaction transaction_of(const StoredRow& row) {
    const auto type = static_cast<TransactionType>(row.number("transaction_type"));
    if (row.is_null("gas_price")) return {type};
    return {type, parse_wei(row.text("gas_price")), address_in(row, "from_address"), address_in(row, "to_address"),
            parse_wei(row.text("value"))};
}

}  // namespace

std::vector<Proposal> stored_proposals(const TableScan& scan, Range range, const ValidatorFilter& proposers) {
    std::map<Position, Proposal> proposals;
    scan(blocks_info().table("blocks").select({"proposer_index"}), range, [&](const StoredRow& row) {
        if (proposers.keeps(row.number("proposer_index")))
            proposals[row.number("slot")] = {row.number("slot"), row.number("proposer_index")};
    });
    RangeSet slots;
    for (const Position slot : proposals | std::views::keys) slots.add({slot, slot + 1});
    const auto each = [&](std::string_view name, std::initializer_list<std::string_view> columns, auto visit) {
        const Table table = blocks_info().table(name).select(columns);
        for (const Range part : slots.ranges())
            scan(table, part, [&](const StoredRow& row) { visit(proposals.at(row.number("slot")), row); });
    };

    RangeSet merged;
    each("execution_payload_bids", {"builder_index", "fee_recipient", "value"},
         [&](Proposal& proposal, const StoredRow& row) {
             merged.add({proposal.slot, proposal.slot + 1});
             if (row.number("builder_index") != self_build)
                 proposal.bid = {from_hex<20>(row.text("fee_recipient")), row.number("value") * wei_a_gwei};
         });
    each("execution_payloads", {"block_number", "block_hash", "receipts_root", "fee_recipient", "base_fee_per_gas"},
         [&](Proposal& proposal, const StoredRow& row) {
             merged.add({proposal.slot, proposal.slot + 1});
             proposal.payload = {row.number("block_number"), row.hash("block_hash"), row.hash("receipts_root"),
                                 from_hex<20>(row.text("fee_recipient")), parse_wei(row.text("base_fee_per_gas"))};
         });
    each("transactions", {"transaction_type", "gas_price", "from_address", "to_address", "value"},
         [](Proposal& proposal, const StoredRow& row) {
             if (!proposal.payload) throw BadData("execution_payloads lacks slot {}", proposal.slot);
             proposal.payload->transactions.push_back(transaction_of(row));
         });
    std::erase_if(proposals, [&](const auto& one) { return !merged.contains(one.first); });
    return proposals | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace chainkeep::consensus
