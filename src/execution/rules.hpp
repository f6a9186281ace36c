#pragma once

#include <optional>
#include <string>

#include "base/range.hpp"

namespace chainkeep::execution {

/// Whose rules a chain follows.
enum class Family : uint8_t { unknown, ethereum, polygon, op_stack, arbitrum };

/// What turns a block's excess blob gas into its blob base fee (EIP-4844).
struct BlobFeeRule {
    uint64_t min_base_fee = 0;
    uint64_t update_fraction = 0;
};

/// What may be expected of one block. It depends on chain and number alone, so that no reply can excuse itself.
struct Rules {
    /// We know how the block is encoded: a failed check is then an error, and not just `verified = false`.
    bool strict = false;
    /// Whether receipts hold a status (EIP-658) or a state root. Nothing where we do not know the chain's forks.
    std::optional<bool> receipts_have_status;
    /// `withdrawalsRoot` may be a storage root, as on the OP stack.
    bool withdrawals_root_is_storage = false;
    /// The block may end in Polygon's state sync: as a made-up transaction outside the roots, or as type 0x7f.
    bool made_up_state_sync = false;
    bool typed_state_sync = false;
    /// A rollup adds types between our releases, so one that we cannot encode is no error.
    bool new_types = false;
};

struct Chain {
    uint64_t id = 0;
    /// It is said to follow Ethereum's rules, even if it is not one that we know. That changes which blocks are
    /// refused and never a row, as a store does not remember it.
    bool strict = false;

    /// Nothing unless we know a chain by that name.
    static std::optional<Chain> named(std::string_view name);

    std::string name() const;
    Family family() const;
    Rules rules_at(Position number) const;
    /// Whether its transactions do nothing but run in Ethereum's EVM. Other chains add logs that blooms and traces
    /// lack.
    bool runs_plain_evm() const;
    /// Whether its blocks and receipts are encoded as Ethereum's, and their bytes fix every other field as they do
    /// there.
    bool has_ethereum_rules() const {
        return family() == Family::ethereum || (family() == Family::unknown && (strict || is_for_development()));
    }
    /// The time between two slots, if each block is in one and we know it.
    std::optional<int64_t> slot_seconds() const;
    /// It is `geth --dev` or anvil.
    bool is_for_development() const { return id == 1'337 || id == 31'337; }
    /// Nothing where we do not know it, which includes times after those of the forks that we have heard of.
    std::optional<BlobFeeRule> blob_fee_rule_at(uint64_t timestamp) const;
    /// On the OP stack, whether Fjord is active, if we know the chain's rule for the L1 fee at that time.
    std::optional<bool> is_fjord_at(uint64_t timestamp) const;
};

}  // namespace chainkeep::execution
