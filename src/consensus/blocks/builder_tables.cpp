#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

Derivation<BlockSource> bids() {
    using Row = const BlockItem<Signed<ExecutionPayloadBid>>&;
    return block_table<Signed<ExecutionPayloadBid>>(
        "execution_payload_bids",
        "The payload that each block commits to, from Gloas. The payload's own tables have rows only if it became "
        "canonical.",
        {}, [](const BlockSource& source) { return just(source.body().signed_execution_payload_bid); },
        {
            {"payload_status",
             "`canonical` if the next block built on it; else `withheld`, even if it was revealed late.",
             [](Row r) -> std::string_view { return r.block.block.envelope ? "canonical" : "withheld"; }},
            {"parent_block_hash", "The execution block that it builds on.",
             [](Row r) { return r.item.message.parent_block_hash; }},
            {"parent_block_root", "The beacon block that it builds on.",
             [](Row r) { return r.item.message.parent_block_root; }},
            {"block_hash", "The payload's hash.", [](Row r) { return r.item.message.block_hash; }},
            {"prev_randao", "The payload's randomness.", [](Row r) { return r.item.message.prev_randao; }},
            {"fee_recipient", "Who gets `value`.", [](Row r) { return r.item.message.fee_recipient; }},
            {"gas_limit", "The payload's gas limit.", [](Row r) { return unbounded(r.item.message.gas_limit); }},
            {"builder_index", "The builder; 2^64-1 if the proposer built it.",
             [](Row r) { return unbounded(r.item.message.builder_index); }},
            {"value", "The gwei that the builder pays from its balance.", [](Row r) { return r.item.message.value; }},
            {"execution_payment", "The gwei that it promises on the execution layer.",
             [](Row r) { return unbounded(r.item.message.execution_payment); }},
            {"blob_kzg_commitments", "The payload's blobs.",
             [](Row r) { return std::span(r.item.message.blob_kzg_commitments); }},
            {"execution_requests_root", "The root of the payload's requests.",
             [](Row r) { return r.item.message.execution_requests_root; }},
            {"signature", "The builder's signature.", [](Row r) { return r.item.signature; }},
        });
}

Derivation<BlockSource> payload_attestations() {
    using Row = const BlockItem<PayloadAttestation>&;
    return block_table<PayloadAttestation>(
        "payload_attestations", "Each aggregate of votes on whether the parent's payload came in time, from Gloas.",
        {"attestation_index"}, [](const BlockSource& source) { return std::span(source.body().payload_attestations); },
        {
            {"attestation_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"aggregation_bits", "A bit for each member of the committee: set if it voted so.",
             [](Row r) { return r.item.aggregation_bits; }},
            {"beacon_block_root", "The block whose payload it is about.",
             [](Row r) { return r.item.data.beacon_block_root; }},
            {"attestation_slot", "That block's slot.", [](Row r) { return r.item.data.slot; }},
            {"payload_present", "Whether they saw the payload.", [](Row r) { return r.item.data.payload_present; }},
            {"blob_data_available", "Whether they saw its blobs.",
             [](Row r) { return r.item.data.blob_data_available; }},
            {"signature", "The aggregate signature.", [](Row r) { return r.item.signature; }},
        });
}

Derivation<BlockSource> builder_deposit_requests() {
    using Row = const BlockItem<BuilderDepositRequest>&;
    return block_table<BuilderDepositRequest>(
        "builder_deposit_requests", "Each deposit for a builder, from Gloas.", {"request_index"},
        [](const BlockSource& source) { return std::span(source.block.requests().builder_deposits); },
        {
            {"request_index", "Its position in the payload's list.", [](Row r) { return r.index; }},
            {"pubkey", "The builder's key.", [](Row r) { return r.item.pubkey; }},
            {"withdrawal_credentials", "Who may withdraw.", [](Row r) { return r.item.withdrawal_credentials; }},
            {"amount", "In gwei.", [](Row r) { return unbounded(r.item.amount); }},
            {"signature", "The builder's signature.", [](Row r) { return r.item.signature; }},
        });
}

Derivation<BlockSource> builder_exit_requests() {
    using Row = const BlockItem<BuilderExitRequest>&;
    return block_table<BuilderExitRequest>(
        "builder_exit_requests", "Each request that a builder exit, from Gloas, whether or not it took effect.",
        {"request_index"}, [](const BlockSource& source) { return std::span(source.block.requests().builder_exits); },
        {
            {"request_index", "Its position in the payload's list.", [](Row r) { return r.index; }},
            {"source_address", "Who asked.", [](Row r) { return r.item.source_address; }},
            {"pubkey", "The builder's key.", [](Row r) { return r.item.pubkey; }},
        });
}

}  // namespace

Derivations<BlockSource> builder_tables() {
    return {bids(), payload_attestations(), builder_deposit_requests(), builder_exit_requests()};
}

}  // namespace chainkeep::consensus
