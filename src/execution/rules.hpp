#pragma once

#include <optional>
#include <string>

#include "base/range.hpp"

namespace chainkeep::execution {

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
};

struct Chain {
    uint64_t id = 0;
    /// It is said to follow Ethereum's rules, even if it is not one that we know.
    bool strict = false;

    std::string name() const;
    Rules rules_at(Position number) const;
};

}  // namespace chainkeep::execution
