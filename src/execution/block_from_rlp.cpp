#include "codec/hash.hpp"
#include "execution/block.hpp"
#include "execution/rlp_parts.hpp"

namespace chainkeep::execution {
namespace {

std::vector<RpcTransaction> decode_transactions(rlp::Reader list, const Header& header) {
    const std::vector<ByteView> encodings = unwrap_typed(list);
    std::vector<Hash> hashes;
    if (ordered_trie_root(encodings, &hashes) != header.transactions_root)
        throw BadData("they do not give the header's transactions root");
    std::vector<RpcTransaction> transactions;
    transactions.reserve(encodings.size());
    for (size_t i = 0; i < encodings.size(); ++i)
        within(i, [&] { transactions.emplace_back(decode_whole_transaction(encodings[i])).hash = hashes[i]; });
    return transactions;
}

std::vector<Withdrawal> decode_withdrawals(rlp::Reader list, const Header& header) {
    std::vector<ByteView> encodings;
    std::vector<Withdrawal> withdrawals;
    while (!list.empty()) {
        rlp::Reader fields = rlp::only_list(encodings.emplace_back(list.item()));
        withdrawals.push_back({fields.uint64(), fields.uint64(), fields.fixed<20>(), fields.uint64()});
        fields.expect_end();
    }
    if (ordered_trie_root(encodings) != header.withdrawals_root)
        throw BadData("they do not give the header's withdrawals root");
    return withdrawals;
}

}  // namespace

Block::Block(ByteView encoded, const Chain& chain) : chain(chain), is_from_rlp(true), size(encoded.size()) {
    rlp::Reader parts = rlp::only_list(encoded);
    header = within("header", [&] { return decode_header(parts.item()); });
    rules_ = chain.rules_at(header.number);
    transactions = within("transactions", [&] { return decode_transactions(parts.list(), header); });
    if (keccak256(parts.item()) != header.ommers_hash) throw BadData("the uncles do not give the header's ommers hash");
    if (header.withdrawals_root)
        withdrawals = within("withdrawals", [&] { return decode_withdrawals(parts.list(), header); });
    parts.expect_end();
}

void Block::add_receipts(ByteView encoded) {
    rlp::Reader parts(encoded);
    const std::vector<ByteView> encodings = within("receipts", [&] { return unwrap_typed(parts.list()); });
    const auto blob_gas_price = parts.empty() ? std::nullopt : std::optional(parts.uint256());
    parts.expect_end();
    if (encodings.size() != transactions.size() || ordered_trie_root(encodings) != header.receipts_root)
        throw BadData("the receipts do not give the header's receipts root");

    receipts.clear();
    receipts.reserve(encodings.size());
    for (const auto& [tx, encoding] : std::views::zip(transactions, encodings)) {
        Receipt& receipt = receipts.emplace_back(within("receipts", [&] { return decode_receipt(encoding, arena_); }));
        if (transaction_type(encoding) != tx.type || rules_.receipts_have_status == receipt.state_root.has_value())
            throw BadData("receipt {} does not fit its transaction, or the chain's fork", receipts.size() - 1);
        receipt.transaction_hash = tx.hash;
        receipt.blob_gas_price = blob_gas_price;
    }
    proven_receipts = receipts.size();
}

const RpcTransaction* Block::blob_price_witness() const {
    const auto found = std::ranges::find(transactions, TransactionType::blob, &RpcTransaction::type);
    return found == transactions.end() || chain.blob_fee_rule_at(header.timestamp) ? nullptr : &*found;
}

}  // namespace chainkeep::execution
