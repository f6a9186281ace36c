#pragma once

#include "consensus/labels.hpp"
#include "consensus/payments/payment.hpp"
#include "store/reader.hpp"

namespace chainkeep::staking {

using consensus::Wei;

/// What some validators earned over some days. Amounts are in gwei, but for `execution_income`.
struct Income {
    uint64_t validators = 0;
    int64_t opening_balance = 0;
    int64_t consensus_income = 0;
    int64_t deposits = 0;
    /// What came in, less what went out.
    int64_t consolidations = 0;
    int64_t withdrawals = 0;
    int64_t unexplained = 0;
    int64_t closing_balance = 0;
    /// Nothing if the payment for one of their blocks is not known.
    std::optional<Wei> execution_income = 0;
    /// The sum of their effective balances over the epochs in which they were active.
    Wei staked_gwei_epochs = 0;
    uint64_t missed_attestations = 0;
    uint64_t missed_proposals = 0;
    uint64_t missed_sync_duties = 0;

    /// Adds other validators' income over the same days.
    void add(const Income& other);
    /// Adds the same validators' income on a later day.
    void extend(const Income& later);
};

/// The income of a period, as the store had it at one moment.
struct Statement {
    consensus::Labels labels;
    std::map<uint64_t, Income> by_validator;
    /// By the midnight at which each begins.
    std::map<Timestamp, Income> by_day;

    /// The days that lack the books of a validator that was asked about, and those that lack a block's payment.
    std::set<Timestamp> without_books;
    std::set<Timestamp> without_payments;
    /// One of the validators that a day with books lacks.
    std::optional<uint64_t> lacking_validator;
    /// No node had an input of a day without books.
    bool needs_old_states = false;
    /// Validators that were not asked about, and have books for only some of their days.
    std::set<uint64_t> partial;
    /// Blocks that paid another address than their validator's label expects.
    uint64_t paid_elsewhere = 0;
    /// Blocks whose bid's payload was withheld. Nothing that is stored tells whether those paid.
    uint64_t withheld_bids = 0;
    /// Blocks that paid their fees to the proposer, and whose traces are not stored.
    uint64_t untraced_blocks = 0;
};

/// Reads the days of `slots` for some validators. Without any, it reads all that the books have, and expects the
/// watched ones.
Statement read_statement(StoreReader& consensus, StoreReader& execution, const consensus::ChainSpec& spec, Range slots,
                         const consensus::ValidatorFilter& validators);

}  // namespace chainkeep::staking
