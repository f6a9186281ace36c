#include "execution/block.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <set>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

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

std::vector<Receipt> read_receipts(Json json, Arena& arena, Reading reading) {
    std::vector<Receipt> receipts;
    const std::span items = json.items();
    receipts.reserve(room_for(items));
    for (size_t i = 0; i < items.size(); ++i) {
        if (!items[i].is_null()) within(i, [&] { receipts.emplace_back().read_from({items[i], arena, reading}); });
    }
    return receipts;
}

bool all_fit(std::span<const Receipt> receipts, ReceiptForm form) {
    return std::ranges::all_of(receipts, [&](const Receipt& receipt) { return receipt.fits(form); });
}

/// The `depositReceiptVersion` of every deposit from Canyon.
constexpr uint64_t canyon_deposit_version = 1;

/// Some nodes tell a deposit's nonce in the transaction alone, or leave out the version. False if none lacks either.
bool fill_deposit_receipts(std::span<const RpcTransaction> transactions, std::span<Receipt> receipts) {
    bool filled = false;
    for (auto [tx, receipt] : std::views::zip(transactions, receipts)) {
        if (!tx.deposit || (receipt.deposit_nonce && receipt.deposit_version)) continue;
        receipt.deposit_nonce = receipt.deposit_nonce.value_or(tx.nonce);
        receipt.deposit_version = receipt.deposit_version.value_or(canyon_deposit_version);
        filled = true;
    }
    return filled;
}

}  // namespace

void Withdrawal::read_from(const RpcObject& json) {
    json.read("index", index);
    json.read("validatorIndex", validator_index);
    json.read("address", address);
    json.read("amount", amount);
}

Block::Block(Json json, const Chain& chain) : chain(chain), arena_(json.source().size()) {
    rules_ = chain.rules_at(RpcObject(json, arena_).get<uint64_t>("number"));
    read_what_is_there([&](Reading reading) { read_body({json, arena_, reading}); });
    is_foreign_ = !header.fit_to_hash();
    if (is_foreign_) mismatch(std::string(wrong_header));
    check_transactions();
    check_withdrawals();
}

void Block::read_what_is_there(const std::function<void(Reading)>& read) {
    try {
        read(Reading::exact);
    } catch (const BadData& flaw) {
        if (rules_.strict) throw;
        read(Reading::tolerant);
        cannot_check(flaw.what());
    }
}

void Block::read_body(const RpcObject& json) {
    header = {};
    header.read_from(json);
    json.tolerant().read("size", size);
    transactions.clear();
    if (json.has("transactions") || !json.is_tolerant()) json.read("transactions", transactions);
    if (const auto given = json.find<std::vector<std::optional<Withdrawal>>>("withdrawals")) {
        withdrawals.clear();
        for (const auto& withdrawal : *given) {
            if (withdrawal) withdrawals.push_back(*withdrawal);
        }
    }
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
    const bool ends_in_typed_state_sync =
        rooted_ > 0 && rules_.typed_state_sync && transactions.back().type == polygon_state_sync;
    const auto rooted = std::span(transactions).first(rooted_ - (ends_in_typed_state_sync ? 1 : 0));

    const auto unknown = std::ranges::find_if_not(rooted, &RpcTransaction::has_known_type);
    if (unknown != rooted.end()) {
        unknown_type = unknown->type;
        const std::string reason = fmt::format("transaction {} is of the unknown type {:#x}", unknown - rooted.begin(),
                                               unknown->type_number.value_or(std::to_underlying(unknown->type)));
        rules_.new_types ? cannot_check(reason) : mismatch(reason);
    }
    has_excused_type_ = ends_in_typed_state_sync || (unknown_type && rules_.new_types);

    const bool root_matches = prove_transactions(rooted);
    if (ends_in_typed_state_sync && !root_matches)
        cannot_check("a state-sync transaction cannot be encoded from what nodes tell of it");
    // Claiming such a type must not excuse a block whose root is that of the other transactions alone.
    if (has_excused_type_ ? root_matches : !root_matches) {
        mismatch("the transactions do not give the header's transactions root");
        is_foreign_ = is_foreign_ || (!unknown_type && std::ranges::all_of(rooted, &RpcTransaction::is_proven));
    }
    if (!root_matches) drop_repeated_transactions();
}

/// Holds each that can be encoded against its hash. True if those give the root.
bool Block::prove_transactions(std::span<RpcTransaction> rooted) {
    std::vector<RpcTransaction*> encodable;
    size_t bytes = 0;
    for (RpcTransaction& tx : rooted) {
        if (tx.is_encodable) encodable.push_back(&tx);
        bytes += usual_item_bytes + tx.input.size();
    }
    std::vector<Hash> hashes;
    const auto encode_all = [&] {
        encodings_ = Encodings(bytes);
        for (const RpcTransaction* tx : encodable) encodings_.add([&](std::string& out) { tx->encode(out); });
        hashes.clear();
        return ordered_trie_root(encodings_.views(), &hashes);
    };
    Hash root = encode_all();
    bool corrected = false;
    for (const auto [tx, hash] : std::views::zip(encodable, hashes))
        corrected |= hash != tx->hash && tx->fit_to_hash(chain.id);
    if (corrected) root = encode_all();

    const std::vector<ByteView> encodings = encodings_.views();
    for (const auto [tx, hash, encoding] : std::views::zip(encodable, hashes, encodings)) {
        if (hash == tx->hash) {
            tx->accept(encoding);
        } else {
            mismatch(fmt::format("transaction {} does not hash to its hash", tx - rooted.data()));
        }
    }
    return root == header.transactions_root;
}

void Block::drop_repeated_transactions() {
    std::set<Hash> seen;
    const size_t repeats =
        std::erase_if(transactions, [&](const RpcTransaction& tx) { return !seen.insert(tx.hash).second; });
    if (repeats == 0) return;
    mismatch("a transaction is listed twice");
    rooted_ = std::min(rooted_, transactions.size());
}

void Block::check_withdrawals() {
    const bool op_stack = rules_.withdrawals_root_is_storage || (!transactions.empty() && transactions.front().deposit);
    if (withdrawals.empty() && (!header.withdrawals_root || op_stack)) return;
    Encodings encoded;
    for (const Withdrawal& one : withdrawals) {
        encoded.add(
            [&](std::string& out) { rlp::append_list(out, one.index, one.validator_index, one.address, one.amount); });
    }
    if (ordered_trie_root(encoded.views()) == header.withdrawals_root) return;
    mismatch("the withdrawals do not give the header's withdrawals root");
    std::ranges::sort(withdrawals);
    withdrawals.erase(std::ranges::unique(withdrawals).begin(), withdrawals.end());
}

void Block::add_receipts(Json json, Asked asked) {
    // A reply that is refused must leave no mark on the next.
    const auto reason_before = unverified_reason;
    try {
        std::vector<Receipt> given;
        read_what_is_there(
            [&](Reading reading) { given = within("receipts", [&] { return read_receipts(json, arena_, reading); }); });
        pair_receipts(std::move(given), asked);
        check_receipts();
    } catch (const BadData&) {
        unverified_reason = reason_before;
        throw;
    }
}

/// By hash, as nodes have been seen to reorder, repeat and misnumber them.
void Block::pair_receipts(std::vector<Receipt> given, Asked asked) {
    const auto is_ours = [&](const auto& item) { return item.block_hash.value_or(header.hash) == header.hash; };
    for (const Receipt& receipt : given) {
        if (!is_ours(receipt) || !std::ranges::all_of(receipt.known_logs(), is_ours)) {
            throw BadData("the receipt of {} is from another block", to_hex(receipt.transaction_hash.value_or(Hash{})));
        }
    }
    const auto is_of = [](const Receipt& receipt, const RpcTransaction& tx) {
        return receipt.transaction_hash.value_or(tx.hash) == tx.hash;
    };
    if (std::ranges::equal(given, transactions, is_of)) {
        receipts = std::move(given);
        return;
    }
    // No receipts at all for a block that used gas is what a node says that lags.
    const bool may_lack = asked == Asked::every_way && is_foreign_ && (!given.empty() || header.gas_used == 0U);
    std::map<std::optional<Hash>, const Receipt*> by_hash;
    for (const Receipt& receipt : given) by_hash.emplace(receipt.transaction_hash, &receipt);
    receipts.clear();
    receipts.reserve(transactions.size());
    for (const RpcTransaction& tx : transactions) {
        const auto found = by_hash.extract(tx.hash);
        if (!found && !may_lack) throw MissingReceipts("transaction {} has no receipt", receipts.size());
        receipts.push_back(found ? *found.mapped() : Receipt{});
    }
}

void Block::check_receipts() {
    proven_receipts = 0;
    const auto rooted = std::span(receipts).first(rooted_);
    if (rules_.receipts_have_status == false && !all_fit(rooted, {.state_root = true}) && all_fit(rooted, {})) {
        return cannot_check("the node gives receipts from before Byzantium without their state root");
    }
    if (prove_receipts()) return;
    std::vector<Receipt> as_given = receipts;
    if (fill_deposit_receipts(transactions, receipts) && prove_receipts()) return;
    receipts = std::move(as_given);
    // The receipt of such a type may have fields of its own, and its block is unverified already.
    if (!has_excused_type_) mismatch("the receipts do not give the header's receipts root");
}

bool Block::prove_receipts() {
    const auto rooted = std::span(receipts).first(rooted_);
    for (const ReceiptForm form :
         {ReceiptForm{}, ReceiptForm{.state_root = true}, ReceiptForm{.bare_deposit_nonce = true}}) {
        if (rules_.receipts_have_status == form.state_root || !all_fit(rooted, form) || !receipts_root_matches(form))
            continue;
        for (Receipt& receipt : rooted) form.state_root ? receipt.status.reset() : receipt.state_root.reset();
        proven_receipts = rooted_;
        return true;
    }
    return false;
}

bool Block::receipts_root_matches(ReceiptForm form) const {
    const auto matches = [&](Bloom bloom) {
        size_t items = 0;
        for (const Receipt& receipt : receipts) items += 1 + receipt.known_logs().size();
        Encodings encoded(items * usual_item_bytes);
        for (size_t i = 0; i < rooted_; ++i)
            encoded.add([&](std::string& out) { receipts[i].encode(out, transactions[i].type, form, bloom); });
        return ordered_trie_root(encoded.views()) == header.receipts_root;
    };
    // The root covers the filters, so the node's own can be tried first; some nodes get them wrong.
    return matches(Bloom::as_given) || matches(Bloom::from_logs);
}

BriefHeader::BriefHeader(Json json, const Chain& chain) {
    Arena arena;
    Header header;
    const bool strict = chain.rules_at(RpcObject(json, arena).get<uint64_t>("number")).strict;
    header.read_from({json, arena, strict ? Reading::exact : Reading::tolerant});
    if (strict && !header.fit_to_hash()) throw BadData("{}", wrong_header);
    link = header.link();
    time = header.time();
    if (strict && header.logs_bloom && header.logs_bloom->size() == sizeof *bloom)
        std::ranges::copy(*header.logs_bloom, bloom.emplace().begin());
    shows_logs = std::ranges::any_of(header.logs_bloom.value_or(ByteView()), [](uint8_t byte) { return byte != 0; });
    is_in_a_slot = header.difficulty == Uint256();
    if (!strict && !json.find("transactions")) return;
    const std::span transactions = json["transactions"].items();
    if (!transactions.empty() && transactions.front().is_text())
        read_fixed_bytes(transactions.front(), first_transaction.emplace());
}

}  // namespace chainkeep::execution
