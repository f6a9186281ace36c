#pragma once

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
};

/// The node left out receipts, which another way of asking may bring.
struct MissingReceipts : BadData {
    using BadData::BadData;
};

/// A block, checked against its hashes as far as its chain's rules allow.
class Block {
  public:
    /// `json` is a result of `eth_getBlockByNumber` with whole transactions. Throws BadData.
    Block(Json json, const Chain& chain);
    /// `json` is an array of the block's receipts, in any order. Throws BadData, and may then be called again.
    void add_receipts(Json json);

    Header header;
    std::optional<uint64_t> size;
    std::vector<RpcTransaction> transactions;
    /// One for each transaction.
    std::vector<Receipt> receipts;
    std::vector<Withdrawal> withdrawals;
    /// The first check that could not be made, or that failed on a chain whose encoding we do not know.
    std::optional<std::string> unverified_reason;

  private:
    /// On a known chain this throws.
    void mismatch(const std::string& reason);
    /// For what the rules excuse.
    void cannot_check(const std::string& reason);

    void check_transactions();
    void check_withdrawals();
    void pair_receipts(std::vector<Receipt> given);
    void check_receipts();
    bool receipts_root_matches(ReceiptForm form) const;
    void keep_what_the_root_covers(ReceiptForm form);

    Arena arena_;
    Rules rules_;
    /// The transactions that the roots cover come first.
    size_t rooted_ = 0;
    bool ends_in_typed_state_sync_ = false;
};

/// The header of a result of `eth_getBlockByNumber`, with or without whole transactions. Throws BadData.
struct BriefHeader {
    BriefHeader(Json json, const Chain& chain);

    Link link;
    Timestamp time;
    /// Only where the transactions are given by hash.
    std::optional<Hash> first_transaction;
};

}  // namespace chainkeep::execution
