#pragma once

#include <map>

#include "consensus/dataset.hpp"

/// What the protocol's arithmetic says of a node's rewards, without a state. Each check throws BadData.
namespace chainkeep::consensus {

/// `data` is the reply about `block`.
void check_block_reward(const BlockFacts& block, Json data);

/// Each seat earns one amount if it signed, and loses the same if it did not. A member may have several.
void check_sync_rewards(const std::map<uint64_t, int64_t>& by_validator, uint64_t seats, uint64_t signers);

/// A vote earns its ideal reward or none, and the ideal is in proportion to the effective balance.
std::unique_ptr<StreamCheck> check_attestation_rewards(const Subject& subject);

}  // namespace chainkeep::consensus
