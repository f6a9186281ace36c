#include "execution/rules.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

namespace chainkeep::execution {
namespace {

enum class Family : uint8_t { ethereum, op_stack, polygon };

struct KnownChain {
    uint64_t id;
    std::string_view name;
    Family family;
    /// The first block of the one fork that matters in its family: Byzantium, Bedrock or Madhugiri.
    Position fork = 0;
};

constexpr auto known_chains = std::to_array<KnownChain>({
    {1, "mainnet", Family::ethereum, 4'370'000},
    {3, "ropsten", Family::ethereum, 1'700'000},
    {5, "goerli", Family::ethereum},
    {100, "gnosis", Family::ethereum},
    {10'200, "chiado", Family::ethereum},
    {17'000, "holesky", Family::ethereum},
    {560'048, "hoodi", Family::ethereum},
    {11'155'111, "sepolia", Family::ethereum},
    {10, "optimism", Family::op_stack, 105'235'063},
    {420, "optimism-goerli", Family::op_stack, 4'061'224},
    {8'453, "base", Family::op_stack},
    {34'443, "mode", Family::op_stack},
    {84'531, "base-goerli", Family::op_stack},
    {84'532, "base-sepolia", Family::op_stack},
    {11'155'420, "optimism-sepolia", Family::op_stack},
    {137, "polygon", Family::polygon, 80'084'800},
    {80'002, "polygon-amoy", Family::polygon, 28'899'616},
});

/// Polygon syncs state at the start of a sprint, which has been 64 blocks and is now 16.
constexpr uint64_t sprint_length = 16;

const KnownChain* find_known(uint64_t id) {
    const auto* const found = std::ranges::find(known_chains, id, &KnownChain::id);
    return found == known_chains.end() ? nullptr : found;
}

}  // namespace

std::string Chain::name() const {
    const KnownChain* known = find_known(id);
    return known != nullptr ? std::string(known->name) : fmt::format("chain {}", id);
}

Rules Chain::rules_at(Position number) const {
    const KnownChain* known = find_known(id);
    if (known == nullptr) return {.strict = strict};
    const bool forked = number >= known->fork;
    const bool sprint_start = number % sprint_length == 0;
    switch (known->family) {
        case Family::ethereum: return {.strict = true, .receipts_have_status = forked};
        case Family::op_stack:
            return {.strict = strict || forked, .receipts_have_status = true, .withdrawals_root_is_storage = true};
        case Family::polygon:
            return {.strict = true,
                    .receipts_have_status = true,
                    .made_up_state_sync = sprint_start && !forked,
                    .typed_state_sync = sprint_start && forked};
    }
    std::unreachable();
}

}  // namespace chainkeep::execution
