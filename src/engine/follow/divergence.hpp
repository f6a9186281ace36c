#pragma once

#include "source/chain_walk.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// Up to this many headers are walked by parent hash; further down we go by position.
inline constexpr uint64_t longest_walk = 16;

/// Which stored blocks to hold against a node's chain, and how firmly.
struct Comparing {
    /// It starts at the last stored block before this.
    Position below = no_end;
    /// It stops at the first block before this that differs, so that the ancestor is then unknown.
    Position floor = 0;
    Tie tie = Tie::near;
};

/// Where the stored chain and the node's part, if they do. A node that is only behind has not parted from it.
/// `top` is the last loaded span. It is read first, so that if another process mends the reorg meanwhile, this old head
/// is gone and our commit is refused.
std::optional<Reorg> find_reorg(StoreReader& store, const LoaderInfo& loader, const Span& top, ChainReader& node,
                                const Comparing& how);

/// A position, not far before they part, up to which the two chains agree. They must differ at `wrong`.
Position agreed_before(StoreReader& store, const LoaderInfo& loader, ChainReader& node, Position wrong);

}  // namespace chainkeep
