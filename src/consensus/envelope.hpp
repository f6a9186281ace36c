#pragma once

#include "consensus/block.hpp"

namespace chainkeep::consensus {

/// Decodes a reply of `/eth/v1/beacon/execution_payload_envelopes/{id}`. The block's root does not cover it, so it is
/// held against the block's bid: its payload must hash to the execution block that was bid. Throws BadData.
ExecutionPayloadEnvelope decode_envelope(std::string_view reply, Wire wire, const Block& block, Arena& arena);

}  // namespace chainkeep::consensus
