#include "execution/rollup_fees.hpp"
#include "execution/tables.hpp"

namespace chainkeep::execution {

Derivation<Block> rollup_fees_table() {
    using Row = const BlockItem<RollupFees>&;
    return derive_from(
        block_table<RollupFees>(
            "rollup_fees",
            "What each transaction paid on a rollup, where gas times price is not the whole fee, or not all for L2. "
            "It is empty on other chains.",
            {"transaction_index"},
            {
                {"transaction_index", "Its position in the block.", [](Row r) { return r.index; }},
                {"transaction_hash", "Its hash.", [](Row r) { return r.block.transactions[r.index].hash; }},
                {"total_fee",
                 "The wei that it paid: the sum of the next three. An Arbitrum ticket's submission fee is not in it.",
                 [](Row r) { return r.item.total_fee; }},
                {"l2_fee", "The wei for its execution.", [](Row r) { return r.item.l2_fee; }},
                {"l1_fee", "The wei for its data on L1.", [](Row r) { return r.item.l1_fee; }},
                {"operator_fee", "The wei for the chain's operator; 0 but on the OP stack from Isthmus.",
                 [](Row r) { return r.item.operator_fee; }},
                {"gas_used_for_l1", "Arbitrum: the part of `gas_used` that paid for L1.",
                 [](Row r) { return unbounded(r.item.gas_used_for_l1); }},
                {"l1_gas_used",
                 "OP stack: the L1 gas that its data is reckoned at. Early nodes leave the overhead out of it.",
                 [](Row r) { return unbounded(r.item.l1_gas_used); }},
                {"l1_gas_price", "OP stack: the base fee of L1, in wei.",
                 [](Row r) { return r.item.parameters.base_fee; }},
                {"l1_fee_overhead", "From Bedrock until Ecotone: the L1 gas that is added to that of its data.",
                 [](Row r) {
                     return r.item.parameters.overhead.transform([](const Uint256& gas) { return Identifier{gas}; });
                 }},
                {"l1_fee_scalar", "Before Ecotone: the factor on the cost of that gas.",
                 [](Row r) { return r.item.parameters.fee_scalar; }},
                {"l1_blob_base_fee", "From Ecotone: the blob base fee of L1, in wei.",
                 [](Row r) { return r.item.parameters.blob_base_fee; }},
                {"l1_base_fee_scalar", "From Ecotone: the weight of the base fee, in millionths.",
                 [](Row r) { return unbounded(r.item.parameters.base_fee_scalar); }},
                {"l1_blob_base_fee_scalar", "From Ecotone: the weight of the blob base fee, in millionths.",
                 [](Row r) { return unbounded(r.item.parameters.blob_base_fee_scalar); }},
                {"operator_fee_scalar",
                 "The operator fee for a unit of gas: in millionths of a wei from Isthmus, and in hundreds of wei from "
                 "Jovian.",
                 [](Row r) { return unbounded(r.item.parameters.operator_fee_scalar); }},
                {"operator_fee_constant", "From Isthmus: the operator fee for a transaction, in wei.",
                 [](Row r) { return unbounded(r.item.parameters.operator_fee_constant); }},
            }),
        rollup_fees, {"transaction_hash"});
}

}  // namespace chainkeep::execution
