#include "consensus/block.hpp"

#include <bit>

#include "codec/ssz/binary.hpp"
#include "codec/ssz/json.hpp"
#include "codec/ssz/root.hpp"

namespace chainkeep::consensus {
namespace {

BeaconBlockHeader read_header(Json message) {
    Arena arena;
    return ssz::from_json<BeaconBlockHeader>(message, Preset(), arena);
}

Block with_roots(Signed<BeaconBlock> signed_block, const Preset& preset) {
    Block block{std::move(signed_block.message), signed_block.signature, &preset};
    const BeaconBlock& message = block.message;
    block.body_root = ssz::hash_tree_root(message.body, preset);
    const BeaconBlockHeader header{
        {}, message.slot, message.proposer_index, message.parent_root, message.state_root, block.body_root};
    block.root = ssz::hash_tree_root(header, preset);
    return block;
}

Block decode_ssz(ByteView reply, const ChainSpec& spec) {
    // In every fork the message starts with its slot, after its own offset and the signature.
    constexpr size_t slot_offset = 4 + sizeof(BlsSignature);
    if (reply.size() < slot_offset + sizeof(Slot)) throw BadData("{} bytes are too few for a block", reply.size());
    Slot slot{};
    std::memcpy(&slot, &reply[slot_offset], sizeof slot);
    const Preset& preset = spec.preset_at(slot);
    return with_roots(ssz::from_binary<Signed<BeaconBlock>>(reply, preset), preset);
}

Block decode_json(const std::string& reply, const ChainSpec& spec, Arena& arena) {
    const JsonDocument document(reply, reply.capacity());
    const Json data = document.root()["data"];
    const Preset& preset = spec.preset_at(Slot{data["message"].read("slot", parse_uint64)});
    return with_roots(ssz::from_json<Signed<BeaconBlock>>(data, preset, arena), preset);
}

}  // namespace

const ExecutionPayloadBid* Block::bid() const {
    const auto& signed_bid = message.body.signed_execution_payload_bid;
    return signed_bid ? &signed_bid->message : nullptr;
}

const ExecutionPayload* Block::payload() const {
    if (envelope) return &envelope->payload;
    const auto& own = message.body.execution_payload;
    return own && own->block_hash != Hash{} ? &*own : nullptr;
}

Block decode_block(const std::string& reply, Wire wire, const ChainSpec& spec, Arena& arena) {
    return wire == Wire::ssz ? decode_ssz(as_bytes(reply), spec) : decode_json(reply, spec, arena);
}

HeaderReply decode_header(std::string_view reply) {
    const JsonDocument document(reply);
    const Json data = document.root()["data"];
    const BeaconBlockHeader header = read_header(data["header"]["message"]);
    const Root root = ssz::hash_tree_root(header, Preset());
    if (root != data.read("root", from_hex<32>)) throw BadData("the header does not hash to the root beside it");
    const auto optimistic = document.root().find("execution_optimistic");
    return {{std::to_underlying(header.slot), root, header.parent_root}, optimistic && optimistic->boolean()};
}

Root header_root(Json message) {
    return ssz::hash_tree_root(read_header(message), Preset());
}

uint32_t participants(const SyncAggregate& aggregate) {
    uint32_t count = 0;
    for (const uint8_t byte : aggregate.sync_committee_bits) count += std::popcount(byte);
    return count;
}

Hash versioned_hash(const KzgCommitment& commitment) {
    Hash hash = sha256(commitment);
    hash[0] = 0x01;
    return hash;
}

std::string requests_json(const Block& block) {
    return ssz::to_json(block.requests(), *block.preset);
}

}  // namespace chainkeep::consensus
