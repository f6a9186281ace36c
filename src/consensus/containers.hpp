#pragma once

#include <optional>
#include <vector>

#include "codec/ssz/shape.hpp"
#include "consensus/fork.hpp"

/// The containers of a block, under their names in consensus-specs `specs/<fork>/beacon-chain.md`.
namespace chainkeep::consensus {

using Root = Hash;
using BlsPubkey = FixedBytes<48>;
using BlsSignature = FixedBytes<96>;
using KzgCommitment = FixedBytes<48>;

/// The base of the containers whose trees are progressive from Gloas.
struct Progressive : ssz::Fields {
    static bool is_progressive(const Preset& preset) { return preset.fork >= Fork::gloas; }
};

struct Checkpoint : ssz::Fields {
    Epoch epoch{};
    Root root{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("epoch", self.epoch);
        field("root", self.root);
    }
};

struct Eth1Data : ssz::Fields {
    Root deposit_root{};
    uint64_t deposit_count = 0;
    Hash block_hash{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("deposit_root", self.deposit_root);
        field("deposit_count", self.deposit_count);
        field("block_hash", self.block_hash);
    }
};

struct BeaconBlockHeader : ssz::Fields {
    Slot slot{};
    uint64_t proposer_index = 0;
    Root parent_root{};
    Root state_root{};
    Root body_root{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("slot", self.slot);
        field("proposer_index", self.proposer_index);
        field("parent_root", self.parent_root);
        field("state_root", self.state_root);
        field("body_root", self.body_root);
    }
};

template <class Message>
struct Signed : ssz::Fields {
    Message message;
    BlsSignature signature{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("message", self.message);
        field("signature", self.signature);
    }
};

struct ProposerSlashing : ssz::Fields {
    Signed<BeaconBlockHeader> signed_header_1;
    Signed<BeaconBlockHeader> signed_header_2;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("signed_header_1", self.signed_header_1);
        field("signed_header_2", self.signed_header_2);
    }
};

struct AttestationData : ssz::Fields {
    Slot slot{};
    uint64_t index = 0;
    Root beacon_block_root{};
    Checkpoint source;
    Checkpoint target;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("slot", self.slot);
        field("index", self.index);
        field("beacon_block_root", self.beacon_block_root);
        field("source", self.source);
        field("target", self.target);
    }
};

struct IndexedAttestation : Progressive {
    std::vector<uint64_t> attesting_indices;
    AttestationData data;
    BlsSignature signature{};

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("attesting_indices", self.attesting_indices, ssz::List{preset.max_attesters});
        field("data", self.data);
        field("signature", self.signature);
    }
};

struct AttesterSlashing : ssz::Fields {
    IndexedAttestation attestation_1;
    IndexedAttestation attestation_2;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("attestation_1", self.attestation_1);
        field("attestation_2", self.attestation_2);
    }
};

struct Attestation : Progressive {
    ByteView aggregation_bits;
    AttestationData data;
    BlsSignature signature{};
    std::optional<ByteView> committee_bits;

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("aggregation_bits", self.aggregation_bits, ssz::Bitlist{preset.max_attesters});
        field("data", self.data);
        field("signature", self.signature);
        if (preset.fork < Fork::electra) return;
        field("committee_bits", self.committee_bits, ssz::Bitvector{preset.max_committees_per_slot});
    }
};

struct DepositData : ssz::Fields {
    BlsPubkey pubkey{};
    Hash withdrawal_credentials{};
    uint64_t amount = 0;
    BlsSignature signature{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("pubkey", self.pubkey);
        field("withdrawal_credentials", self.withdrawal_credentials);
        field("amount", self.amount);
        field("signature", self.signature);
    }
};

struct Deposit : ssz::Fields {
    std::array<Hash, 33> proof{};
    DepositData data;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("proof", self.proof);
        field("data", self.data);
    }
};

struct VoluntaryExit : ssz::Fields {
    Epoch epoch{};
    uint64_t validator_index = 0;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("epoch", self.epoch);
        field("validator_index", self.validator_index);
    }
};

struct SyncAggregate : ssz::Fields {
    ByteView sync_committee_bits;
    BlsSignature sync_committee_signature{};

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("sync_committee_bits", self.sync_committee_bits, ssz::Bitvector{preset.sync_committee_size});
        field("sync_committee_signature", self.sync_committee_signature);
    }
};

struct Withdrawal : ssz::Fields {
    uint64_t index = 0;
    uint64_t validator_index = 0;
    Address address{};
    uint64_t amount = 0;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("index", self.index);
        field("validator_index", self.validator_index);
        field("address", self.address);
        field("amount", self.amount);
    }
};

struct ExecutionPayload : Progressive {
    Hash parent_hash{};
    Address fee_recipient{};
    Hash state_root{};
    Hash receipts_root{};
    FixedBytes<256> logs_bloom{};
    Hash prev_randao{};
    uint64_t block_number = 0;
    uint64_t gas_limit = 0;
    uint64_t gas_used = 0;
    uint64_t timestamp = 0;
    ByteView extra_data;
    Uint256 base_fee_per_gas;
    Hash block_hash{};
    std::vector<ByteView> transactions;
    std::vector<Withdrawal> withdrawals;
    std::optional<uint64_t> blob_gas_used;
    std::optional<uint64_t> excess_blob_gas;
    std::optional<ByteView> block_access_list;
    std::optional<uint64_t> slot_number;

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("parent_hash", self.parent_hash);
        field("fee_recipient", self.fee_recipient);
        field("state_root", self.state_root);
        field("receipts_root", self.receipts_root);
        field("logs_bloom", self.logs_bloom);
        field("prev_randao", self.prev_randao);
        field("block_number", self.block_number);
        field("gas_limit", self.gas_limit);
        field("gas_used", self.gas_used);
        field("timestamp", self.timestamp);
        field("extra_data", self.extra_data, ssz::ByteList{preset.max_extra_data_bytes});
        field("base_fee_per_gas", self.base_fee_per_gas);
        field("block_hash", self.block_hash);
        field("transactions", self.transactions,
              ssz::List{preset.max_transactions, ssz::ByteList{preset.max_transaction_bytes}});
        if (preset.fork < Fork::capella) return;
        field("withdrawals", self.withdrawals, ssz::List{preset.max_withdrawals});
        if (preset.fork < Fork::deneb) return;
        field("blob_gas_used", self.blob_gas_used);
        field("excess_blob_gas", self.excess_blob_gas);
        if (preset.fork < Fork::gloas) return;
        field("block_access_list", self.block_access_list, ssz::ByteList{preset.max_transaction_bytes});
        field("slot_number", self.slot_number);
    }
};

struct BlsToExecutionChange : ssz::Fields {
    uint64_t validator_index = 0;
    BlsPubkey from_bls_pubkey{};
    Address to_execution_address{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("validator_index", self.validator_index);
        field("from_bls_pubkey", self.from_bls_pubkey);
        field("to_execution_address", self.to_execution_address);
    }
};

struct DepositRequest : ssz::Fields {
    BlsPubkey pubkey{};
    Hash withdrawal_credentials{};
    uint64_t amount = 0;
    BlsSignature signature{};
    uint64_t index = 0;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("pubkey", self.pubkey);
        field("withdrawal_credentials", self.withdrawal_credentials);
        field("amount", self.amount);
        field("signature", self.signature);
        field("index", self.index);
    }
};

struct WithdrawalRequest : ssz::Fields {
    Address source_address{};
    BlsPubkey validator_pubkey{};
    uint64_t amount = 0;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("source_address", self.source_address);
        field("validator_pubkey", self.validator_pubkey);
        field("amount", self.amount);
    }
};

struct ConsolidationRequest : ssz::Fields {
    Address source_address{};
    BlsPubkey source_pubkey{};
    BlsPubkey target_pubkey{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("source_address", self.source_address);
        field("source_pubkey", self.source_pubkey);
        field("target_pubkey", self.target_pubkey);
    }
};

struct BuilderDepositRequest : ssz::Fields {
    BlsPubkey pubkey{};
    Hash withdrawal_credentials{};
    uint64_t amount = 0;
    BlsSignature signature{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("pubkey", self.pubkey);
        field("withdrawal_credentials", self.withdrawal_credentials);
        field("amount", self.amount);
        field("signature", self.signature);
    }
};

struct BuilderExitRequest : ssz::Fields {
    Address source_address{};
    BlsPubkey pubkey{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("source_address", self.source_address);
        field("pubkey", self.pubkey);
    }
};

struct ExecutionRequests : Progressive {
    std::vector<DepositRequest> deposits;
    std::vector<WithdrawalRequest> withdrawals;
    std::vector<ConsolidationRequest> consolidations;
    std::vector<BuilderDepositRequest> builder_deposits;
    std::vector<BuilderExitRequest> builder_exits;

    size_t count() const {
        return deposits.size() + withdrawals.size() + consolidations.size() + builder_deposits.size() +
               builder_exits.size();
    }

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("deposits", self.deposits, ssz::List{preset.max_deposit_requests});
        field("withdrawals", self.withdrawals, ssz::List{preset.max_withdrawal_requests});
        field("consolidations", self.consolidations, ssz::List{preset.max_consolidation_requests});
        if (preset.fork < Fork::gloas) return;
        field("builder_deposits", self.builder_deposits, ssz::List{preset.max_builder_deposit_requests});
        field("builder_exits", self.builder_exits, ssz::List{preset.max_builder_exit_requests});
    }
};

struct ExecutionPayloadBid : Progressive {
    Hash parent_block_hash{};
    Root parent_block_root{};
    Hash block_hash{};
    Hash prev_randao{};
    Address fee_recipient{};
    uint64_t gas_limit = 0;
    uint64_t builder_index = 0;
    Slot slot{};
    uint64_t value = 0;
    uint64_t execution_payment = 0;
    std::vector<KzgCommitment> blob_kzg_commitments;
    Root execution_requests_root{};

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("parent_block_hash", self.parent_block_hash);
        field("parent_block_root", self.parent_block_root);
        field("block_hash", self.block_hash);
        field("prev_randao", self.prev_randao);
        field("fee_recipient", self.fee_recipient);
        field("gas_limit", self.gas_limit);
        field("builder_index", self.builder_index);
        field("slot", self.slot);
        field("value", self.value);
        field("execution_payment", self.execution_payment);
        field("blob_kzg_commitments", self.blob_kzg_commitments, ssz::List{preset.max_blob_commitments});
        field("execution_requests_root", self.execution_requests_root);
    }
};

struct ExecutionPayloadEnvelope : Progressive {
    ExecutionPayload payload;
    ExecutionRequests execution_requests;
    uint64_t builder_index = 0;
    Root beacon_block_root{};
    Root parent_beacon_block_root{};

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("payload", self.payload);
        field("execution_requests", self.execution_requests);
        field("builder_index", self.builder_index);
        field("beacon_block_root", self.beacon_block_root);
        field("parent_beacon_block_root", self.parent_beacon_block_root);
    }
};

struct PayloadAttestationData : ssz::Fields {
    Root beacon_block_root{};
    Slot slot{};
    bool payload_present = false;
    bool blob_data_available = false;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("beacon_block_root", self.beacon_block_root);
        field("slot", self.slot);
        field("payload_present", self.payload_present);
        field("blob_data_available", self.blob_data_available);
    }
};

struct PayloadAttestation : Progressive {
    ByteView aggregation_bits;
    PayloadAttestationData data;
    BlsSignature signature{};

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("aggregation_bits", self.aggregation_bits, ssz::Bitvector{preset.payload_committee_size});
        field("data", self.data);
        field("signature", self.signature);
    }
};

struct BeaconBlockBody : Progressive {
    BlsSignature randao_reveal{};
    Eth1Data eth1_data;
    FixedBytes<32> graffiti{};
    std::vector<ProposerSlashing> proposer_slashings;
    std::vector<AttesterSlashing> attester_slashings;
    std::vector<Attestation> attestations;
    std::vector<Deposit> deposits;
    std::vector<Signed<VoluntaryExit>> voluntary_exits;
    std::optional<SyncAggregate> sync_aggregate;
    std::optional<ExecutionPayload> execution_payload;
    std::vector<Signed<BlsToExecutionChange>> bls_to_execution_changes;
    std::vector<KzgCommitment> blob_kzg_commitments;
    ExecutionRequests execution_requests;
    std::optional<Signed<ExecutionPayloadBid>> signed_execution_payload_bid;
    std::vector<PayloadAttestation> payload_attestations;
    ExecutionRequests parent_execution_requests;

    void fields(this auto& self, auto&& field, const Preset& preset) {
        field("randao_reveal", self.randao_reveal);
        field("eth1_data", self.eth1_data);
        field("graffiti", self.graffiti);
        field("proposer_slashings", self.proposer_slashings, ssz::List{preset.max_proposer_slashings});
        field("attester_slashings", self.attester_slashings, ssz::List{preset.max_attester_slashings});
        field("attestations", self.attestations, ssz::List{preset.max_attestations});
        field("deposits", self.deposits, ssz::List{preset.max_deposits});
        field("voluntary_exits", self.voluntary_exits, ssz::List{preset.max_voluntary_exits});
        if (preset.fork < Fork::altair) return;
        field("sync_aggregate", self.sync_aggregate);
        if (preset.fork < Fork::bellatrix) return;
        if (preset.fork < Fork::gloas) field("execution_payload", self.execution_payload);
        if (preset.fork < Fork::capella) return;
        field("bls_to_execution_changes", self.bls_to_execution_changes, ssz::List{preset.max_bls_changes});
        if (preset.fork >= Fork::gloas) {
            field("signed_execution_payload_bid", self.signed_execution_payload_bid);
            field("payload_attestations", self.payload_attestations, ssz::List{preset.max_payload_attestations});
            field("parent_execution_requests", self.parent_execution_requests);
            return;
        }
        if (preset.fork < Fork::deneb) return;
        field("blob_kzg_commitments", self.blob_kzg_commitments, ssz::List{preset.max_blob_commitments});
        if (preset.fork < Fork::electra) return;
        field("execution_requests", self.execution_requests);
    }
};

struct BeaconBlock : ssz::Fields {
    Slot slot{};
    uint64_t proposer_index = 0;
    Root parent_root{};
    Root state_root{};
    BeaconBlockBody body;

    void fields(this auto& self, auto&& field, const Preset& /*preset*/) {
        field("slot", self.slot);
        field("proposer_index", self.proposer_index);
        field("parent_root", self.parent_root);
        field("state_root", self.state_root);
        field("body", self.body);
    }
};

}  // namespace chainkeep::consensus
