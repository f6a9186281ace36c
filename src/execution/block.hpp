#pragma once

#include "codec/trie.hpp"
#include "execution/derived_fields.hpp"
#include "execution/header.hpp"
#include "execution/receipt.hpp"
#include "execution/rules.hpp"
#include "execution/transaction.hpp"

namespace chainkeep::execution {

/// EIP-4895.
struct Withdrawal {
    uint64_t index = 0;
    uint64_t validator_index = 0;
    Address address{};
    uint64_t amount = 0;

    void read_from(const RpcObject& json);
    auto operator<=>(const Withdrawal&) const = default;
};

/// The node left out receipts, which another way of asking may bring.
struct MissingReceipts : BadData {
    using BadData::BadData;
};

/// Whether there is another way left to ask a node for receipts.
enum class Asked : uint8_t { one_way, every_way };

/// A block, checked against its hashes as far as its chain's rules allow.
class Block {
  public:
    /// `json` is a result of `eth_getBlockByNumber` with whole transactions. Throws BadData.
    Block(Json json, const Chain& chain);
    /// `json` is an array of the block's receipts, in any order. Throws BadData, and may then be called again.
    void add_receipts(Json json, Asked asked = Asked::one_way);

    /// The same from RLP, which must outlive the block, and in which any flaw is an error. `receipts` is their list,
    /// which a node's blob gas price may follow.
    Block(ByteView encoded, const Chain& chain);
    void add_receipts(ByteView encoded);

    /// Whose rules fix its derived fields. Only a chain with Ethereum's is read from RLP.
    Family family() const { return is_from_rlp ? Family::ethereum : chain.family(); }
    /// The transaction whose receipt would tell the blob gas price, if the block has one that no known rule gives.
    const RpcTransaction* blob_price_witness() const;

    Chain chain;
    bool is_from_rlp = false;
    Header header;
    std::optional<uint64_t> size;
    std::vector<RpcTransaction> transactions;
    /// One for each transaction.
    std::vector<Receipt> receipts;
    /// The first so many give the receipts root.
    size_t proven_receipts = 0;
    /// One for each transaction, from `derive_fields`.
    std::vector<DerivedFields> derived;
    std::vector<Withdrawal> withdrawals;
    /// The first check that could not be made, or that failed on a chain whose encoding we do not know.
    std::optional<std::string> unverified_reason;
    /// The first type in it that we cannot encode.
    std::optional<TransactionType> unknown_type;

  private:
    /// On a known chain this throws.
    void mismatch(const std::string& reason);
    /// For what the rules excuse.
    void cannot_check(const std::string& reason);
    /// Reads exactly, and where the rules let that fail, tolerantly.
    void read_what_is_there(const std::function<void(Reading)>& read);

    void read_body(const RpcObject& json);
    void check_transactions();
    bool prove_transactions(std::span<RpcTransaction> rooted);
    void drop_repeated_transactions();
    void check_withdrawals();
    void pair_receipts(std::vector<Receipt> given, Asked asked);
    void check_receipts();
    bool prove_receipts();
    bool receipts_root_matches(ReceiptForm form) const;

    Arena arena_;
    Encodings encodings_;
    Rules rules_;
    /// The transactions that the roots cover come first.
    size_t rooted_ = 0;
    /// The roots cover a transaction that the rules excuse us from encoding.
    bool has_excused_type_ = false;
    /// The header or the transactions root is not built as Ethereum's, so neither tells which receipts there are.
    bool is_foreign_ = false;
};

/// The header of a result of `eth_getBlockByNumber`, with or without whole transactions. Throws BadData.
struct BriefHeader {
    BriefHeader(Json json, const Chain& chain);

    Link link;
    Timestamp time;
    /// Nothing unless the header gives its hash with it.
    std::optional<FixedBytes<256>> bloom;
    /// Its bloom has any bit set, checked or not.
    bool shows_logs = false;
    /// Its difficulty is 0, as from the Merge on.
    bool is_in_a_slot = false;
    /// Only where the transactions are given by hash.
    std::optional<Hash> first_transaction;
};

}  // namespace chainkeep::execution
