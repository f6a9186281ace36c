#include <algorithm>

#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

Derivation<BlockSource> deposits() {
    using Row = const BlockItem<Deposit>&;
    return block_table<Deposit>(
        "deposits", "Each deposit that came by the deposit contract's vote. Later ones are in `deposit_requests`.",
        {"deposit_index"}, [](const BlockSource& source) { return std::span(source.body().deposits); },
        {
            {"deposit_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"pubkey", "The validator's key.", [](Row r) { return r.item.data.pubkey; }},
            {"withdrawal_credentials", "Who may withdraw.", [](Row r) { return r.item.data.withdrawal_credentials; }},
            {"amount", "In gwei.", [](Row r) { return unbounded(r.item.data.amount); }},
            {"signature", "The validator's signature.", [](Row r) { return r.item.data.signature; }},
            {"proof", "Its Merkle branch to the deposit root.",
             [](Row r) { return std::span<const Hash>(r.item.proof); }},
        });
}

Derivation<BlockSource> voluntary_exits() {
    using Row = const BlockItem<Signed<VoluntaryExit>>&;
    return block_table<Signed<VoluntaryExit>>(
        "voluntary_exits", "Each exit that a validator signed.", {"exit_index"},
        [](const BlockSource& source) { return std::span(source.body().voluntary_exits); },
        {
            {"exit_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"signature", "The validator's signature.", [](Row r) { return r.item.signature; }},
            {"epoch", "The first epoch in which it is valid.", [](Row r) { return unbounded(r.item.message.epoch); }},
            {"validator_index", "The validator that exits.", [](Row r) { return r.item.message.validator_index; }},
        });
}

Derivation<BlockSource> bls_changes() {
    using Row = const BlockItem<Signed<BlsToExecutionChange>>&;
    return block_table<Signed<BlsToExecutionChange>>(
        "bls_changes", "Each change of withdrawal credentials from a BLS key to an address.", {"change_index"},
        [](const BlockSource& source) { return std::span(source.body().bls_to_execution_changes); },
        {
            {"change_index", "Its position in the block.", [](Row r) { return r.index; }},
            {"signature", "The old key's signature.", [](Row r) { return r.item.signature; }},
            {"validator_index", "The validator.", [](Row r) { return r.item.message.validator_index; }},
            {"from_bls_pubkey", "The old withdrawal key.", [](Row r) { return r.item.message.from_bls_pubkey; }},
            {"to_execution_address", "The new withdrawal address.",
             [](Row r) { return r.item.message.to_execution_address; }},
        });
}

template <auto Header>
void add_header_fields(TableOf<BlockItem<ProposerSlashing>>& table, std::string_view prefix) {
    using Row = const BlockItem<ProposerSlashing>&;
    table.add_fields(
        {
            {"slot", "This header's slot.", [](Row r) { return unbounded((r.item.*Header).message.slot); }},
            {"proposer_index", "The validator slashed.", [](Row r) { return (r.item.*Header).message.proposer_index; }},
            {"parent_root", "This header's parent.", [](Row r) { return (r.item.*Header).message.parent_root; }},
            {"state_root", "This header's state root.", [](Row r) { return (r.item.*Header).message.state_root; }},
            {"body_root", "This header's body root.", [](Row r) { return (r.item.*Header).message.body_root; }},
            {"signature", "This header's signature.", [](Row r) { return (r.item.*Header).signature; }},
        },
        prefix);
}

Derivation<BlockSource> proposer_slashings() {
    using Row = const BlockItem<ProposerSlashing>&;
    auto table = slot_table<BlockSource, ProposerSlashing>(
        "proposer_slashings", "Each proof that a validator signed two blocks for one slot.", {"slashing_index"},
        {{"slashing_index", "Its position in the block.", [](Row r) { return r.index; }}});
    add_header_fields<&ProposerSlashing::signed_header_1>(table, "header_1_");
    add_header_fields<&ProposerSlashing::signed_header_2>(table, "header_2_");
    return derive_from(std::move(table),
                       [](const BlockSource& source) { return std::span(source.body().proposer_slashings); });
}

template <auto Vote>
void add_vote_fields(TableOf<BlockItem<AttesterSlashing>>& table, std::string_view prefix) {
    using Row = const BlockItem<AttesterSlashing>&;
    table.add_fields(
        {
            {"slot", "This vote's slot.", [](Row r) { return unbounded((r.item.*Vote).data.slot); }},
            {"committee_index", "Its committee; always 0 from Electra.",
             [](Row r) { return unbounded((r.item.*Vote).data.index); }},
            {"beacon_block_root", "Its head.", [](Row r) { return (r.item.*Vote).data.beacon_block_root; }},
            {"source_epoch", "Its source's epoch.", [](Row r) { return unbounded((r.item.*Vote).data.source.epoch); }},
            {"source_root", "Its source's root.", [](Row r) { return (r.item.*Vote).data.source.root; }},
            {"target_epoch", "Its target's epoch.", [](Row r) { return unbounded((r.item.*Vote).data.target.epoch); }},
            {"target_root", "Its target's root.", [](Row r) { return (r.item.*Vote).data.target.root; }},
            {"signature", "Its aggregate signature.", [](Row r) { return (r.item.*Vote).signature; }},
            {"attesting_indices", "The validators that signed it.",
             [](Row r) { return std::span((r.item.*Vote).attesting_indices); }},
            {"validator_count", "How many they are.", [](Row r) { return count32((r.item.*Vote).attesting_indices); }},
        },
        prefix);
}

/// The state transition requires both lists to be sorted.
uint32_t signers_of_both(const AttesterSlashing& slashing) {
    std::vector<uint64_t> both;
    std::ranges::set_intersection(slashing.attestation_1.attesting_indices, slashing.attestation_2.attesting_indices,
                                  std::back_inserter(both));
    return count32(both);
}

Derivation<BlockSource> attester_slashings() {
    using Row = const BlockItem<AttesterSlashing>&;
    auto table = slot_table<BlockSource, AttesterSlashing>(
        "attester_slashings", "Each proof that validators signed two conflicting votes.", {"slashing_index"},
        {{"slashing_index", "Its position in the block.", [](Row r) { return r.index; }}});
    add_vote_fields<&AttesterSlashing::attestation_1>(table, "att_1_");
    add_vote_fields<&AttesterSlashing::attestation_2>(table, "att_2_");
    table.add_fields({{"total_slashed_validators", "Validators that signed both votes.",
                       [](Row r) { return signers_of_both(r.item); }}});
    return derive_from(std::move(table),
                       [](const BlockSource& source) { return std::span(source.body().attester_slashings); });
}

}  // namespace

Derivations<BlockSource> operation_tables() {
    return {deposits(), voluntary_exits(), proposer_slashings(), attester_slashings(), bls_changes()};
}

}  // namespace chainkeep::consensus
