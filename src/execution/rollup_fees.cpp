#include "execution/rollup_fees.hpp"

#include <algorithm>

#include "execution/wide_integer.hpp"

namespace chainkeep::execution {
namespace {

/// The `L1Block` predeploy, which the first deposit of each OP-stack block calls.
const Address l1_block = from_hex<20>("0x4200000000000000000000000000000000000015");

enum class FeeModel : uint8_t { none, on_top_of_gas, within_gas };

/// A chain that we do not know shows what it is by its first transaction, or by its receipts.
FeeModel fee_model_of(const Block& block) {
    switch (block.chain.family()) {
        case Family::op_stack: return FeeModel::on_top_of_gas;
        case Family::arbitrum: return FeeModel::within_gas;
        case Family::unknown: break;
        default: return FeeModel::none;
    }
    for (const Receipt& receipt : block.receipts) {
        if (receipt.rollup != nullptr && receipt.rollup->gas_used_for_l1) return FeeModel::within_gas;
        if (receipt.rollup != nullptr && receipt.rollup->l1_fee) return FeeModel::on_top_of_gas;
    }
    const RpcTransaction& first = block.transactions.front();
    if (first.type == arbitrum_internal && first.is_proven()) return FeeModel::within_gas;
    return first.deposit ? FeeModel::on_top_of_gas : FeeModel::none;
}

std::optional<L1Attributes> attributes_of(const Block& block) {
    const RpcTransaction& first = block.transactions.front();
    if (!first.deposit || !first.is_proven() || first.to != l1_block) return std::nullopt;
    return L1Attributes::decode(first.input, first.deposit->is_system);
}

std::optional<Uint256> cost_of(std::optional<uint64_t> gas, const std::optional<Uint256>& price) {
    if (gas == 0U) return Uint256{};
    return gas && price ? narrow(widen(*price) * *gas) : std::nullopt;
}

/// Arbitrum prices L1 by its state, so only the receipt tells which part of the gas paid for it.
RollupFees fees_within_gas(const DerivedFields& derived, const RollupReceipt& told) {
    RollupFees fees{.operator_fee = Uint256{},
                    .total_fee = cost_of(derived.gas_used, derived.effective_gas_price),
                    .gas_used_for_l1 = told.gas_used_for_l1};
    if (told.gas_used_for_l1 && told.gas_used_for_l1 <= derived.gas_used) {
        fees.l1_fee = cost_of(told.gas_used_for_l1, derived.effective_gas_price);
        fees.l2_fee = cost_of(*derived.gas_used - *told.gas_used_for_l1, derived.effective_gas_price);
    }
    return fees;
}

/// A receipt tells the operator fee's parameters, but not which fork's formula they go into.
std::optional<Uint256> operator_fee_of(const std::optional<L1Attributes>& attributes, const DerivedFields& derived,
                                       const L1FeeParameters& told) {
    if (attributes) return derived.gas_used.transform([&](uint64_t gas) { return attributes->operator_fee(gas); });
    if (told.operator_fee_scalar.value_or(0) != 0) return std::nullopt;
    return Uint256::of(told.operator_fee_constant.value_or(0));
}

RollupFees fees_on_top_of_gas(const Block& block, size_t index, const RollupReceipt& told,
                              const std::optional<L1Attributes>& attributes) {
    const RpcTransaction& tx = block.transactions[index];
    const DerivedFields& derived = block.derived[index];
    // Chains that build on the OP stack change its formulas, so only those that we know are held to them.
    const auto is_fjord = attributes ? block.chain.is_fjord_at(block.header.timestamp) : std::nullopt;
    const bool uses_attributes = attributes && (block.chain.family() == Family::op_stack || !told.parameters.base_fee);
    RollupFees fees{.l2_fee = cost_of(derived.gas_used, derived.effective_gas_price),
                    .l1_fee = told.l1_fee,
                    .operator_fee = operator_fee_of(attributes, derived, told.parameters),
                    .l1_gas_used = told.l1_gas_used,
                    .parameters = uses_attributes ? attributes->parameters() : told.parameters};
    if (tx.deposit || (tx.type == op_post_execution && tx.is_proven())) {
        fees.l2_fee = fees.l1_fee = fees.operator_fee = Uint256{};
    } else if (is_fjord && tx.is_proven()) {
        const L1Cost cost = attributes->l1_cost(tx.proven_encoding, *is_fjord);
        fees.l1_fee = cost.fee;
        // Early op-geth counts the gas without the overhead, and no rule says which is meant.
        const auto& overhead = fees.parameters.overhead;
        if (!overhead || !told.l1_gas_used || widen(*overhead) + *told.l1_gas_used != cost.gas)
            fees.l1_gas_used = cost.gas;
    } else if (!tx.has_known_type() && fees.operator_fee != Uint256{}) {
        // A new type may be free of it, as deposits are.
        fees.operator_fee.reset();
    }
    if (fees.l2_fee && fees.l1_fee && fees.operator_fee)
        fees.total_fee = narrow(widen(*fees.l2_fee) + widen(*fees.l1_fee) + widen(*fees.operator_fee));
    return fees;
}

}  // namespace

std::vector<RollupFees> rollup_fees(const Block& block) {
    const FeeModel model = block.transactions.empty() ? FeeModel::none : fee_model_of(block);
    if (model == FeeModel::none) return {};
    const auto attributes = attributes_of(block);
    const RollupReceipt silent;
    std::vector<RollupFees> all;
    all.reserve(block.transactions.size());
    for (size_t i = 0; i < block.transactions.size(); ++i) {
        const RollupReceipt& told = block.receipts[i].rollup != nullptr ? *block.receipts[i].rollup : silent;
        all.push_back(model == FeeModel::within_gas ? fees_within_gas(block.derived[i], told)
                                                    : fees_on_top_of_gas(block, i, told, attributes));
    }
    return all;
}

}  // namespace chainkeep::execution
