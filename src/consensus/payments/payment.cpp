#include "consensus/payments/payment.hpp"

#include <ranges>

#include "codec/trie.hpp"
#include "execution/receipt.hpp"

namespace chainkeep::consensus {
namespace {

using execution::Receipt;

std::vector<Receipt> proven_receipts(const PayloadFacts& payload, Json json, Arena& arena) {
    const std::span items = json.items();
    if (items.size() != payload.transactions.size())
        throw BadData("there are {} receipts for {} transactions", items.size(), payload.transactions.size());
    std::vector<Receipt> receipts(items.size());
    if (items.empty()) return receipts;
    Encodings encoded;
    for (size_t i = 0; i < items.size(); ++i) {
        within(i, [&] {
            receipts[i].read_from(execution::RpcObject(items[i], arena));
            if (!receipts[i].fits({})) throw BadData("it has no status");
        });
        encoded.add([&](std::string& out) {
            receipts[i].encode(out, payload.transactions[i].type, {}, execution::Bloom::from_logs);
        });
    }
    if (ordered_trie_root(encoded.views()) != payload.receipts_root)
        throw BadData("the receipts do not give the payload's receipts root");
    return receipts;
}

std::optional<Wei> priority_fees_of(const PayloadFacts& payload, const std::vector<Receipt>& receipts) {
    Wei sum = 0;
    uint64_t gas_before = 0;
    for (const auto& [transaction, receipt] : std::views::zip(payload.transactions, receipts)) {
        if (!transaction.gas_price) return std::nullopt;
        const uint64_t gas = *receipt.cumulative_gas_used - gas_before;
        gas_before += gas;
        // Gnosis has service transactions, which pay less than the base fee.
        sum += std::max<Wei>(*transaction.gas_price - payload.base_fee, 0) * gas;
    }
    return sum;
}

}  // namespace

Wei parse_wei(std::string_view decimal) {
    constexpr size_t most_digits = 36;
    constexpr int base = 10;
    if (decimal.empty() || decimal.size() > most_digits ||
        decimal.find_first_not_of("0123456789") != std::string_view::npos)
        throw BadData("not an amount of ether");
    return std::ranges::fold_left(decimal, Wei{0}, [](Wei sum, char digit) { return sum * base + (digit - '0'); });
}

Payment payment_of(const PayloadFacts& payload, Json receipts, const std::optional<BuilderBid>& bid) {
    Arena arena;
    const std::vector<Receipt> proven = proven_receipts(payload, receipts, arena);
    const std::optional<Wei> fees = priority_fees_of(payload, proven);

    // A builder takes the fees itself, and ends its block with a transfer to the proposer.
    const PayloadFacts::Transaction* transfer = nullptr;
    if (!proven.empty() && proven.back().status == 1) {
        const PayloadFacts::Transaction& last = payload.transactions.back();
        const Address sender = last.from ? *last.from : receipts.items().back().read("from", from_hex<20>);
        if (sender == payload.fee_recipient && last.to && last.to != sender && last.value > 0) transfer = &last;
    }
    if (bid) {
        const Wei by_transfer = transfer != nullptr && transfer->to == bid->fee_recipient ? transfer->value : 0;
        const std::optional<Wei> by_fees = payload.fee_recipient == bid->fee_recipient ? fees : 0;
        return {fees, "bid", bid->fee_recipient,
                by_fees.transform([&](Wei own) { return bid->value + by_transfer + own; })};
    }
    if (transfer != nullptr) return {fees, "builder_transfer", *transfer->to, transfer->value};
    return {fees, "own_block", payload.fee_recipient, fees};
}

}  // namespace chainkeep::consensus
