#pragma once

#include "codec/json.hpp"
#include "codec/transaction.hpp"

namespace chainkeep::consensus {

/// It holds any sum of ether that a chain can have.
using Wei = __int128;

inline constexpr Wei wei_a_gwei = 1'000'000'000;

/// Throws BadData for an amount that no chain can have.
Wei parse_wei(std::string_view decimal);

/// What a payment depends on, of an execution block that a beacon block has proved.
struct PayloadFacts {
    struct Transaction {
        TransactionType type{};
        /// Nothing for a type that we cannot decode.
        std::optional<Wei> gas_price;
        /// Nothing where senders were not recovered.
        std::optional<Address> from;
        std::optional<Address> to;
        Wei value = 0;
    };

    uint64_t number = 0;
    Hash hash{};
    Hash receipts_root{};
    Address fee_recipient{};
    Wei base_fee = 0;
    std::vector<Transaction> transactions;
};

/// From Gloas, what a builder has offered the proposer.
struct BuilderBid {
    Address fee_recipient{};
    Wei value = 0;
};

struct Payment {
    /// Nothing if a transaction is of a type that we cannot decode.
    std::optional<Wei> priority_fees;
    /// `own_block`, `builder_transfer` or `bid`.
    std::string_view method;
    Address recipient{};
    std::optional<Wei> amount;
};

/// Works out what a block paid its proposer. Throws BadData unless `receipts` give the payload's receipts root.
Payment payment_of(const PayloadFacts& payload, Json receipts, const std::optional<BuilderBid>& bid);

}  // namespace chainkeep::consensus
