#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace chainkeep::consensus {

enum class Slot : uint64_t {};
enum class Epoch : uint64_t {};

/// The forks that we can decode, oldest first.
enum class Fork : uint8_t { phase0, altair, bellatrix, capella, deneb, electra, fulu };

inline constexpr Fork latest_fork = Fork::fulu;

inline constexpr auto fork_names =
    std::to_array<std::string_view>({"phase0", "altair", "bellatrix", "capella", "deneb", "electra", "fulu"});
static_assert(fork_names.size() == std::to_underlying(latest_fork) + 1);

constexpr std::string_view name_of(Fork fork) {
    return fork_names.at(std::to_underlying(fork));
}

/// The SSZ limits of one network at one fork.
struct Preset {
    Fork fork{};
    uint64_t max_proposer_slashings = 0;
    uint64_t max_attester_slashings = 0;
    uint64_t max_attestations = 0;
    uint64_t max_attesters = 0;
    uint64_t max_committees_per_slot = 0;
    uint64_t max_deposits = 0;
    uint64_t max_voluntary_exits = 0;
    uint64_t sync_committee_size = 0;
    uint64_t max_extra_data_bytes = 0;
    uint64_t max_transactions = 0;
    uint64_t max_transaction_bytes = 0;
    uint64_t max_withdrawals = 0;
    uint64_t max_bls_changes = 0;
    uint64_t max_blob_commitments = 0;
    uint64_t max_deposit_requests = 0;
    uint64_t max_withdrawal_requests = 0;
    uint64_t max_consolidation_requests = 0;
};

}  // namespace chainkeep::consensus
