#include "execution/rules.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/format.h>

namespace chainkeep::execution {
namespace {

struct BlobFork {
    uint64_t timestamp;
    BlobFeeRule rule;
};

/// Cancun (EIP-4844), Prague (EIP-7691), and the two forks that changed blob parameters alone (EIP-7892). The times
/// and the last two fractions are those of go-ethereum's params/config.go.
constexpr std::array<BlobFork, 4> blob_forks_at(uint64_t prague, uint64_t bpo1, uint64_t bpo2) {
    return {{{0, {1, 3'338'477}}, {prague, {1, 5'007'716}}, {bpo1, {1, 8'346'193}}, {bpo2, {1, 11'684'671}}}};
}

constexpr auto mainnet_blobs = blob_forks_at(1'746'612'311, 1'765'290'071, 1'767'747'671);
constexpr auto holesky_blobs = blob_forks_at(1'740'434'112, 1'759'800'000, 1'760'389'824);
constexpr auto hoodi_blobs = blob_forks_at(1'742'999'832, 1'762'365'720, 1'762'955'544);
constexpr auto sepolia_blobs = blob_forks_at(1'741'159'776, 1'761'017'184, 1'761'607'008);
constexpr std::array goerli_blobs{mainnet_blobs.front()};
/// As in reth_gnosis, for every fork up to Osaka.
constexpr std::array gnosis_blobs{BlobFork{0, {1'000'000'000, 1'112'826}}};

/// A fork may change a fee's rule and leave no mark in the header. So we apply a rule only up to the day to which we
/// have checked that no fork did: 2026-08-20 for blobs, and 2027-01-01 for the OP stack.
constexpr uint64_t blob_forks_known_until = 1'787'184'000;
constexpr uint64_t op_forks_known_until = 1'798'761'600;

/// From the Superchain registry. The Goerli testnets ended before it.
constexpr uint64_t mainnet_fjord = 1'720'627'201;
constexpr uint64_t sepolia_fjord = 1'716'998'400;

struct KnownChain {
    uint64_t id;
    std::string_view name;
    Family family;
    /// The first block of the one fork that matters in its family: Byzantium, Bedrock or Madhugiri.
    Position fork = 0;
    std::span<const BlobFork> blob_forks;
    uint64_t fjord_timestamp = op_forks_known_until;
};

constexpr auto known_chains = std::to_array<KnownChain>({
    {1, "mainnet", Family::ethereum, 4'370'000, mainnet_blobs},
    {3, "ropsten", Family::ethereum, 1'700'000},
    {5, "goerli", Family::ethereum, 0, goerli_blobs},
    {100, "gnosis", Family::ethereum, 0, gnosis_blobs},
    {10'200, "chiado", Family::ethereum, 0, gnosis_blobs},
    {17'000, "holesky", Family::ethereum, 0, holesky_blobs},
    {560'048, "hoodi", Family::ethereum, 0, hoodi_blobs},
    {11'155'111, "sepolia", Family::ethereum, 0, sepolia_blobs},
    {10, "optimism", Family::op_stack, 105'235'063, {}, mainnet_fjord},
    {420, "optimism-goerli", Family::op_stack, 4'061'224},
    {8'453, "base", Family::op_stack, 0, {}, mainnet_fjord},
    {34'443, "mode", Family::op_stack, 0, {}, mainnet_fjord},
    {84'531, "base-goerli", Family::op_stack},
    {84'532, "base-sepolia", Family::op_stack, 0, {}, sepolia_fjord},
    {11'155'420, "optimism-sepolia", Family::op_stack, 0, {}, sepolia_fjord},
    {137, "polygon", Family::polygon, 80'084'800},
    {80'002, "polygon-amoy", Family::polygon, 28'899'616},
    {42'161, "arbitrum", Family::arbitrum},
    {42'170, "arbitrum-nova", Family::arbitrum},
    {421'614, "arbitrum-sepolia", Family::arbitrum},
});

/// Polygon syncs state at the start of a sprint, which has been 64 blocks and is now 16.
constexpr uint64_t sprint_length = 16;

const KnownChain* find_known(uint64_t id) {
    const auto* const found = std::ranges::find(known_chains, id, &KnownChain::id);
    return found == known_chains.end() ? nullptr : found;
}

}  // namespace

std::optional<Chain> Chain::named(std::string_view name) {
    const auto* const found = std::ranges::find(known_chains, name, &KnownChain::name);
    return found == known_chains.end() ? std::nullopt : std::optional(Chain{found->id});
}

std::string Chain::name() const {
    const KnownChain* known = find_known(id);
    return known != nullptr ? std::string(known->name) : fmt::format("chain {}", id);
}

Family Chain::family() const {
    const KnownChain* known = find_known(id);
    return known != nullptr ? known->family : Family::unknown;
}

Rules Chain::rules_at(Position number) const {
    const KnownChain* known = find_known(id);
    if (known == nullptr) return {.strict = strict};
    const bool forked = number >= known->fork;
    const bool sprint_start = number % sprint_length == 0;
    switch (known->family) {
        case Family::unknown:
        case Family::arbitrum: return {.strict = strict};
        case Family::ethereum: return {.strict = true, .receipts_have_status = forked};
        case Family::op_stack:
            return {.strict = strict || forked,
                    .receipts_have_status = true,
                    .withdrawals_root_is_storage = true,
                    .new_types = true};
        case Family::polygon:
            return {.strict = true,
                    .receipts_have_status = true,
                    .made_up_state_sync = sprint_start && !forked,
                    .typed_state_sync = sprint_start && forked};
    }
    std::unreachable();
}

bool Chain::runs_plain_evm() const {
    return family() == Family::ethereum || family() == Family::op_stack || is_for_development();
}

std::optional<int64_t> Chain::slot_seconds() const {
    if (family() == Family::op_stack) return 2;
    if (family() != Family::ethereum) return std::nullopt;
    return name() == "gnosis" || name() == "chiado" ? 5 : 12;
}

std::optional<BlobFeeRule> Chain::blob_fee_rule_at(uint64_t timestamp) const {
    const KnownChain* known = find_known(id);
    if (known == nullptr || timestamp >= blob_forks_known_until) return std::nullopt;
    std::optional<BlobFeeRule> rule;
    for (const BlobFork& fork : known->blob_forks) {
        if (fork.timestamp <= timestamp) rule = fork.rule;
    }
    return rule;
}

std::optional<bool> Chain::is_fjord_at(uint64_t timestamp) const {
    if (family() != Family::op_stack || timestamp >= op_forks_known_until) return std::nullopt;
    return timestamp >= find_known(id)->fjord_timestamp;
}

}  // namespace chainkeep::execution
