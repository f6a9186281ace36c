#pragma once

#include <string_view>

#include "codec/hex.hpp"
#include "codec/json.hpp"
#include "consensus/chain_spec.hpp"
#include "consensus/containers.hpp"
#include "table/record.hpp"

namespace chainkeep::consensus {

enum class Wire : uint8_t { json, ssz };

/// A decoded block, with the roots that we computed for it.
struct Block {
    BeaconBlock message;
    BlsSignature signature{};
    const Preset* preset = nullptr;
    Root body_root{};
    Root root{};
    /// From Gloas: its payload, if that became canonical.
    std::optional<ExecutionPayloadEnvelope> envelope;

    Link link() const { return {std::to_underlying(message.slot), root, message.parent_root}; }
    const ExecutionPayloadBid* bid() const;

    /// These are the same in every fork: what the block brought to the chain, in its body or in its envelope.
    /// There is no payload before the merge, where blocks carry one that is all zeros.
    const ExecutionPayload* payload() const;
    const ExecutionRequests& requests() const {
        return envelope ? envelope->execution_requests : message.body.execution_requests;
    }
    std::span<const KzgCommitment> commitments() const {
        return envelope ? bid()->blob_kzg_commitments : message.body.blob_kzg_commitments;
    }
};

/// Decodes a reply of `/eth/v2/beacon/blocks/{id}` by the fork that the schedule gives for its slot, whatever the
/// node's headers say. The block points into `reply`, `spec` and `arena`. Throws BadData.
Block decode_block(const std::string& reply, Wire wire, const ChainSpec& spec, Arena& arena);

struct HeaderReply {
    Link link;
    /// The node has not yet checked the block's payload, and may withdraw the block.
    bool optimistic = false;
};

/// Decodes a reply of `/eth/v1/beacon/headers/{id}`, whose header must hash to the root beside it. Throws BadData.
HeaderReply decode_header(std::string_view reply);

/// The root of a BeaconBlockHeader in the API's JSON.
Root header_root(Json message);

/// How many seats of the sync committee signed.
uint32_t participants(const SyncAggregate& aggregate);

/// `kzg_to_versioned_hash` of EIP-4844.
Hash versioned_hash(const KzgCommitment& commitment);

/// The API's JSON for a block's requests, without white space.
std::string requests_json(const Block& block);

}  // namespace chainkeep::consensus
