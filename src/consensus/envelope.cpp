#include "consensus/envelope.hpp"

#include "codec/rlp.hpp"
#include "codec/ssz/binary.hpp"
#include "codec/ssz/json.hpp"
#include "codec/ssz/root.hpp"
#include "codec/trie.hpp"
#include "execution/header.hpp"

namespace chainkeep::consensus {
namespace {

/// EIP-7685: each kind that has any is hashed as its type and its SSZ, in which a request is its fields end to end.
Hash requests_hash(const ExecutionRequests& requests, const Preset& preset) {
    std::string hashes;
    char type = 0;
    ssz::each_field(requests, preset, [&](std::string_view /*name*/, const auto& list, auto /*shape*/) {
        std::string bytes{type++};
        for (const auto& request : list) {
            ssz::each_field(request, preset, [&](std::string_view /*name*/, const auto& field, auto /*shape*/) {
                bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
            });
        }
        if (!list.empty()) hashes += as_text(sha256(as_bytes(bytes)));
    });
    return sha256(as_bytes(hashes));
}

Hash execution_block_hash(const ExecutionPayloadEnvelope& envelope, const Preset& preset) {
    const ExecutionPayload& payload = envelope.payload;
    Encodings withdrawals;
    for (const Withdrawal& one : payload.withdrawals) {
        withdrawals.add(
            [&](std::string& out) { rlp::append_list(out, one.index, one.validator_index, one.address, one.amount); });
    }

    constexpr FixedBytes<8> no_nonce{};
    return execution::Header{
        .parent_hash = payload.parent_hash,
        .ommers_hash = keccak256(as_bytes(rlp::list_header(0))),
        .miner = payload.fee_recipient,
        .state_root = payload.state_root,
        .transactions_root = ordered_trie_root(payload.transactions),
        .receipts_root = payload.receipts_root,
        .logs_bloom = payload.logs_bloom,
        .difficulty = Uint256{},
        .number = payload.block_number,
        .gas_limit = payload.gas_limit,
        .gas_used = payload.gas_used,
        .timestamp = payload.timestamp,
        .extra_data = payload.extra_data,
        .mix_hash = payload.prev_randao,
        .nonce = no_nonce,
        .base_fee_per_gas = payload.base_fee_per_gas,
        .withdrawals_root = ordered_trie_root(withdrawals.views()),
        .blob_gas_used = payload.blob_gas_used,
        .excess_blob_gas = payload.excess_blob_gas,
        .parent_beacon_block_root = envelope.parent_beacon_block_root,
        .requests_hash = requests_hash(envelope.execution_requests, preset),
        .block_access_list_hash = keccak256(*payload.block_access_list),
        .slot_number = payload.slot_number,
    }
        .compute_hash();
}

}  // namespace

ExecutionPayloadEnvelope decode_envelope(std::string_view reply, Wire wire, const Block& block, Arena& arena) {
    using SignedEnvelope = Signed<ExecutionPayloadEnvelope>;
    const Preset& preset = *block.preset;
    ExecutionPayloadEnvelope envelope =
        wire == Wire::ssz ? ssz::from_binary<SignedEnvelope>(as_bytes(reply), preset).message
                          : ssz::from_json<SignedEnvelope>(JsonDocument(reply).root()["data"], preset, arena).message;
    const ExecutionPayloadBid& bid = *block.bid();
    if (envelope.beacon_block_root != block.root || envelope.builder_index != bid.builder_index)
        throw BadData("the envelope is another block's");
    if (ssz::hash_tree_root(envelope.execution_requests, preset) != bid.execution_requests_root) {
        throw BadData("the envelope's requests do not give the root that was bid");
    }
    if (envelope.payload.block_hash != bid.block_hash || execution_block_hash(envelope, preset) != bid.block_hash) {
        throw BadData("the envelope's payload does not give the block hash that was bid");
    }
    return envelope;
}

}  // namespace chainkeep::consensus
