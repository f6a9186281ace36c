#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "codec/ssz/shape.hpp"

namespace chainkeep::consensus {

enum class Slot : uint64_t {};
enum class Epoch : uint64_t {};

/// The forks that we can decode, oldest first.
enum class Fork : uint8_t { phase0, altair, bellatrix, capella, deneb, electra, fulu, gloas };

inline constexpr Fork latest_fork = Fork::gloas;

inline constexpr auto fork_names =
    std::to_array<std::string_view>({"phase0", "altair", "bellatrix", "capella", "deneb", "electra", "fulu", "gloas"});
static_assert(fork_names.size() == std::to_underlying(latest_fork) + 1);

constexpr std::string_view name_of(Fork fork) {
    return fork_names.at(std::to_underlying(fork));
}

/// The SSZ limits of one network at one fork.
struct Preset {
    Fork fork{};
    ssz::Limit max_proposer_slashings;
    ssz::Limit max_attester_slashings;
    ssz::Limit max_attestations;
    ssz::Limit max_attesters;
    uint64_t max_committees_per_slot = 0;
    ssz::Limit max_deposits;
    ssz::Limit max_voluntary_exits;
    uint64_t sync_committee_size = 0;
    uint64_t max_extra_data_bytes = 0;
    ssz::Limit max_transactions;
    ssz::Limit max_transaction_bytes;
    ssz::Limit max_withdrawals;
    ssz::Limit max_bls_changes;
    ssz::Limit max_blob_commitments;
    ssz::Limit max_deposit_requests;
    ssz::Limit max_withdrawal_requests;
    ssz::Limit max_consolidation_requests;
    ssz::Limit max_builder_deposit_requests;
    ssz::Limit max_builder_exit_requests;
    ssz::Limit max_payload_attestations;
    uint64_t payload_committee_size = 0;
};

}  // namespace chainkeep::consensus
