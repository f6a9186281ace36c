#pragma once

#include "consensus/dataset.hpp"
#include "consensus/payments/payment.hpp"

namespace chainkeep::consensus {

/// A stored block from the merge on, as far as its proposer's payment depends on it.
struct Proposal {
    Position slot = 0;
    uint64_t proposer_index = 0;
    /// Nothing if it was withheld.
    std::optional<PayloadFacts> payload;
    /// Nothing unless another than the proposer built it under Gloas's rules.
    std::optional<BuilderBid> bid;
};

/// The blocks of `range` that those validators proposed, in order.
std::vector<Proposal> stored_proposals(const TableScan& scan, Range range, const ValidatorFilter& proposers);

}  // namespace chainkeep::consensus
