#pragma once

#include <cstdint>

namespace chainkeep::consensus {

/// One validator's day, in gwei. A penalty is negative.
struct Account {
    using Amount = int64_t Account::*;

    uint64_t index = 0;
    int64_t opening_balance = 0;
    int64_t closing_balance = 0;
    int64_t effective_balance = 0;
    uint64_t withdrawable_slot = 0;

    int64_t vote_rewards = 0;
    int64_t vote_penalties = 0;
    int64_t sync_rewards = 0;
    int64_t sync_penalties = 0;
    int64_t proposal_rewards = 0;
    int64_t whistleblower_rewards = 0;
    int64_t inactivity_penalties = 0;
    int64_t slashing_penalties = 0;

    int64_t deposits = 0;
    int64_t consolidations_in = 0;
    int64_t consolidations_out = 0;
    int64_t withdrawals = 0;

    uint32_t attestations_due = 0;
    uint32_t attestations_missed = 0;
    uint32_t attestations_late = 0;
    uint32_t attestations_wrong = 0;
    uint32_t proposals_due = 0;
    uint32_t proposals_missed = 0;
    uint32_t sync_duties_due = 0;
    uint32_t sync_duties_missed = 0;

    /// It joined the registry on this day.
    bool is_new = true;
    bool is_slashed = false;
    /// Some nodes leave that penalty out of their answers.
    bool knows_inactivity = true;

    int64_t income() const {
        return vote_rewards + vote_penalties + sync_rewards + sync_penalties + proposal_rewards +
               whistleblower_rewards + inactivity_penalties + slashing_penalties;
    }
    int64_t unexplained() const {
        return closing_balance -
               (opening_balance + income() + deposits + consolidations_in - consolidations_out - withdrawals);
    }
};

}  // namespace chainkeep::consensus
