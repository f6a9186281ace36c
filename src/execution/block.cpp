#include "execution/block.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"
#include "codec/trie.hpp"

namespace chainkeep::execution {
namespace {

constexpr TransactionType polygon_state_sync{0x7f};
/// Enough for most logs, and for most transactions and receipts without their input or logs.
constexpr size_t usual_item_bytes = 320;
constexpr std::string_view wrong_header = "the header does not hash to the block's hash";

/// The hash that bor gives the transaction that it makes up for a state sync.
Hash state_sync_hash(const Header& header) {
    return keccak256(
        {as_bytes("matic-bor-receipt-"), std::bit_cast<FixedBytes<8>>(std::byteswap(header.number)), header.hash});
}

std::vector<Receipt> read_receipts(Json json, Arena& arena) {
    std::vector<Receipt> receipts;
    const std::span items = json.items();
    receipts.reserve(room_for(items));
    for (size_t i = 0; i < items.size(); ++i) {
        if (!items[i].is_null()) within(i, [&] { receipts.emplace_back().read_from({items[i], arena}); });
    }
    return receipts;
}

}  // namespace

void Withdrawal::read_from(const RpcObject& json) {
    json.read("index", index);
    json.read("validatorIndex", validator_index);
    json.read("address", address);
    json.read("amount", amount);
}

Block::Block(Json json, const Chain& chain) : arena_(json.source().size()) {
    const RpcObject object(json, arena_);
    header.read_from(object);
    object.read("size", size);
    object.read("transactions", transactions);
    if (object.has("withdrawals")) object.read("withdrawals", withdrawals);

    rules_ = chain.rules_at(header.number);
    if (header.compute_hash() != header.hash) mismatch(std::string(wrong_header));
    check_transactions();
    check_withdrawals();
}

void Block::mismatch(const std::string& reason) {
    if (rules_.strict) throw BadData("{}", reason);
    cannot_check(reason);
}

void Block::cannot_check(const std::string& reason) {
    if (!unverified_reason) unverified_reason = reason;
}

void Block::check_transactions() {
    rooted_ = transactions.size();
    if (rooted_ > 0 && rules_.made_up_state_sync && transactions.back().hash == state_sync_hash(header)) {
        --rooted_;
        cannot_check("no root covers the state-sync transaction");
    }
    // Claiming one must not excuse a block whose roots are those of the other transactions alone.
    ends_in_typed_state_sync_ =
        rooted_ > 0 && rules_.typed_state_sync && transactions.back().type == polygon_state_sync;

    const auto encodable = std::span(transactions).first(rooted_ - (ends_in_typed_state_sync_ ? 1 : 0));
    size_t bytes = 0;
    for (const auto& [index, tx] : encodable | std::views::enumerate) {
        if (!tx.has_known_encoding())
            return mismatch(
                fmt::format("transaction {} is of the unknown type {:#x}", index, std::to_underlying(tx.type)));
        bytes += usual_item_bytes + tx.input.size();
    }
    Encodings encoded(bytes);
    for (const RpcTransaction& tx : encodable) encoded.add([&](std::string& out) { tx.encode(out); });
    std::vector<Hash> hashes;
    const bool root_matches = ordered_trie_root(encoded.views(), &hashes) == header.transactions_root;
    for (size_t i = 0; i < hashes.size(); ++i) {
        if (hashes[i] != transactions[i].hash)
            return mismatch(fmt::format("transaction {} does not hash to its hash", i));
    }

    if (ends_in_typed_state_sync_ && !root_matches)
        return cannot_check("a state-sync transaction cannot be encoded from what nodes tell of it");
    if (ends_in_typed_state_sync_ || !root_matches)
        mismatch("the transactions do not give the header's transactions root");
}

void Block::check_withdrawals() {
    const bool op_stack = rules_.withdrawals_root_is_storage || (!transactions.empty() && transactions.front().deposit);
    if (withdrawals.empty() && (!header.withdrawals_root || op_stack)) return;
    Encodings encoded;
    for (const Withdrawal& one : withdrawals) {
        encoded.add(
            [&](std::string& out) { rlp::append_list(out, one.index, one.validator_index, one.address, one.amount); });
    }
    if (ordered_trie_root(encoded.views()) != header.withdrawals_root)
        mismatch("the withdrawals do not give the header's withdrawals root");
}

void Block::add_receipts(Json json) {
    pair_receipts(within("receipts", [&] { return read_receipts(json, arena_); }));
    check_receipts();
}

/// By hash, as nodes have been seen to reorder, repeat and misnumber them.
void Block::pair_receipts(std::vector<Receipt> given) {
    const auto is_ours = [&](const auto& item) { return item.block_hash.value_or(header.hash) == header.hash; };
    for (const Receipt& receipt : given) {
        if (!is_ours(receipt) || !std::ranges::all_of(receipt.logs, is_ours)) {
            throw BadData("the receipt of {} is from another block", to_hex(receipt.transaction_hash));
        }
    }
    if (std::ranges::equal(given, transactions, {}, &Receipt::transaction_hash, &RpcTransaction::hash)) {
        receipts = std::move(given);
        return;
    }
    std::map<Hash, const Receipt*> by_hash;
    for (const Receipt& receipt : given) by_hash.emplace(receipt.transaction_hash, &receipt);
    receipts.clear();
    receipts.reserve(transactions.size());
    for (const RpcTransaction& tx : transactions) {
        const auto found = by_hash.extract(tx.hash);
        if (!found) throw MissingReceipts("transaction {} has no receipt", receipts.size());
        receipts.push_back(*found.mapped());
    }
}

void Block::check_receipts() {
    const auto all_fit = [&](ReceiptForm form) {
        return std::ranges::all_of(std::span(receipts).first(rooted_),
                                   [&](const Receipt& receipt) { return receipt.fits(form); });
    };
    if (rules_.receipts_have_status == false && !all_fit({.state_root = true}) && all_fit({})) {
        return cannot_check("the node gives receipts from before Byzantium without their state root");
    }
    for (const ReceiptForm form :
         {ReceiptForm{}, ReceiptForm{.state_root = true}, ReceiptForm{.bare_deposit_nonce = true}}) {
        if (rules_.receipts_have_status == form.state_root || !all_fit(form) || !receipts_root_matches(form)) continue;
        return keep_what_the_root_covers(form);
    }
    // A block that ends in a typed state sync is unverified already.
    if (!ends_in_typed_state_sync_) mismatch("the receipts do not give the header's receipts root");
}

bool Block::receipts_root_matches(ReceiptForm form) const {
    const auto matches = [&](Bloom bloom) {
        size_t items = 0;
        for (const Receipt& receipt : receipts) items += 1 + receipt.logs.size();
        Encodings encoded(items * usual_item_bytes);
        for (size_t i = 0; i < rooted_; ++i)
            encoded.add([&](std::string& out) { receipts[i].encode(out, transactions[i].type, form, bloom); });
        return ordered_trie_root(encoded.views()) == header.receipts_root;
    };
    // The root covers the filters, so the node's own can be tried first; some nodes get them wrong.
    return matches(Bloom::as_given) || matches(Bloom::from_logs);
}

void Block::keep_what_the_root_covers(ReceiptForm form) {
    uint64_t gas_before = 0;
    for (Receipt& receipt : std::span(receipts).first(rooted_)) {
        form.state_root ? receipt.status.reset() : receipt.state_root.reset();
        if (receipt.cumulative_gas_used >= gas_before) receipt.gas_used = receipt.cumulative_gas_used - gas_before;
        gas_before = receipt.cumulative_gas_used;
    }
}

BriefHeader::BriefHeader(Json json, const Chain& chain) {
    Arena arena;
    Header header;
    header.read_from({json, arena});
    if (chain.rules_at(header.number).strict && header.compute_hash() != header.hash) throw BadData("{}", wrong_header);
    link = header.link();
    time = header.time();
    const std::span transactions = json["transactions"].items();
    if (!transactions.empty() && transactions.front().is_text())
        first_transaction = from_hex(transactions.front().text());
}

}  // namespace chainkeep::execution
