#include "codec/text.hpp"
#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

Derivation<BlockSource> blocks() {
    using Row = const BlockItem<Block>&;
    return block_table<Block>(
        "blocks", "Each canonical block. A count is 0 before its fork.", {},
        [](const BlockSource& source) { return just(source.block); },
        {
            {"block_root", "The block's root, computed by chainkeep.", [](Row r) { return r.item.root; }},
            {"proposer_index", "The validator that proposed it.", [](Row r) { return r.item.message.proposer_index; }},
            {"parent_root", "The root of the block before.", [](Row r) { return r.item.message.parent_root; }},
            {"state_root", "The root of the state after it.", [](Row r) { return r.item.message.state_root; }},
            {"body_root", "The root of its body.", [](Row r) { return r.item.body_root; }},
            {"signature", "The proposer's signature, which no root covers.", [](Row r) { return r.item.signature; }},
            {"version", "The fork's version, such as `0x05000000`.",
             [](Row r) { return r.block.spec.fork_at(r.block.slot()).version; }},
            {"fork", "Its name, such as `electra`.", [](Row r) { return name_of(r.item.preset->fork); }},
            {"randao_reveal", "The proposer's share of randomness.",
             [](Row r) { return r.block.body().randao_reveal; }},
            {"graffiti", "32 bytes of the proposer's choice.", [](Row r) { return r.block.body().graffiti; }},
            {"graffiti_text", "The graffiti as text: no NULs, and U+FFFD for invalid UTF-8.",
             [](Row r) { return readable_text(r.block.body().graffiti); }},
            {"eth1_deposit_root", "The deposit root that the proposer votes for.",
             [](Row r) { return r.block.body().eth1_data.deposit_root; }},
            {"eth1_deposit_count", "The deposit count of that vote.",
             [](Row r) { return unbounded(r.block.body().eth1_data.deposit_count); }},
            {"eth1_block_hash", "The execution block of that vote.",
             [](Row r) { return r.block.body().eth1_data.block_hash; }},
            {"sync_aggregate_participation", "Sync committee members that signed.",
             [](Row r) -> uint64_t { return r.block.body().sync_aggregate.transform(participants).value_or(0); }},
            {"attestations_count", "Its rows in `attestations`.",
             [](Row r) { return count32(r.block.body().attestations); }},
            {"transactions_count", "Its rows in `transactions`.",
             [](Row r) { return r.block.payload() ? count32(r.block.payload()->transactions) : 0; }},
            {"withdrawals_count", "Its rows in `withdrawals`.",
             [](Row r) { return r.block.payload() ? count32(r.block.payload()->withdrawals) : 0; }},
            {"blob_kzg_commitments_count", "Its rows in `blob_commitments`.",
             [](Row r) { return count32(r.block.block.commitments()); }},
            {"execution_requests_count", "Its requests, of all kinds.",
             [](Row r) { return static_cast<uint32_t>(r.block.block.requests().count()); }},
        },
        {"block_root", "proposer_index"});
}

Derivation<BlockSource> attestations() {
    using Row = const BlockItem<Attestation>&;
    return block_table<Attestation>(
        "attestations", "Each aggregate of votes that a block includes.", {"attestation_index"},
        [](const BlockSource& source) { return std::span(source.body().attestations); },
        {
            {"attestation_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"aggregation_bits", "Who voted, as an SSZ bitlist; from Electra, the named committees end to end.",
             [](Row r) { return r.item.aggregation_bits; }},
            {"committee_bits", "The committees that it covers, from Electra.",
             [](Row r) { return r.item.committee_bits; }},
            {"signature", "The aggregate signature.", [](Row r) { return r.item.signature; }},
            {"attestation_slot", "The slot of the votes.", [](Row r) { return r.item.data.slot; }},
            {"committee_index", "The committee; 0 in Electra and Fulu, and from Gloas 1 if the payload was seen.",
             [](Row r) { return r.item.data.index; }},
            {"beacon_block_root", "The head voted for.", [](Row r) { return r.item.data.beacon_block_root; }},
            {"source_epoch", "The epoch of the source voted for.", [](Row r) { return r.item.data.source.epoch; }},
            {"source_root", "The root of that source.", [](Row r) { return r.item.data.source.root; }},
            {"target_epoch", "The epoch of the target voted for.", [](Row r) { return r.item.data.target.epoch; }},
            {"target_root", "The root of that target.", [](Row r) { return r.item.data.target.root; }},
        });
}

Derivation<BlockSource> sync_aggregates() {
    using Row = const BlockItem<SyncAggregate>&;
    return block_table<SyncAggregate>(
        "sync_aggregates", "The sync committee's vote in each block, from Altair.", {},
        [](const BlockSource& source) { return just(source.body().sync_aggregate); },
        {
            {"sync_committee_bits", "A bit for each member: set if it signed.",
             [](Row r) { return r.item.sync_committee_bits; }},
            {"sync_committee_signature", "The aggregate signature.",
             [](Row r) { return r.item.sync_committee_signature; }},
            {"participation_count", "Members that signed.", [](Row r) { return participants(r.item); }},
            {"participating_validators", "The same, under its other name.", [](Row r) { return participants(r.item); }},
        });
}

}  // namespace

Derivations<BlockSource> block_tables() {
    return {blocks(), attestations(), sync_aggregates()};
}

}  // namespace chainkeep::consensus
