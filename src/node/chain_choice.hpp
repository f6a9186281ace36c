#pragma once

#include <functional>
#include <span>
#include <vector>

#include "source/chain_view.hpp"

namespace chainkeep {

/// Whether an endpoint's chain has a block. It is unknown if the endpoint shows no block at that position.
enum class Holds : uint8_t { yes, no, unknown };

/// Asks the endpoint of that index.
using HoldsBlock = std::function<Holds(size_t, const Link&)>;

/// How one endpoint stands to the chosen chain.
struct Standing {
    enum class Kind : uint8_t {
        on_chain,
        /// Its head is before the finalized block.
        behind,
        forked,
        /// It has finalized a block of another chain, and nothing tells which of the two is right.
        rival,
    };

    Kind kind{};
    /// The part of its chain that is known to be the chosen one. It is asked about nothing else.
    std::optional<ChainView> trusted;
};

struct ChainChoice {
    /// The endpoint whose head is the chain's. Nothing if none has the finalized block.
    std::optional<size_t> leader;
    /// For each endpoint that has a view.
    std::vector<std::optional<Standing>> standings;
};

/// Decides which nodes to believe. The chain is that of the highest finalized block, and ends at the highest head that
/// builds on it. `views` has nothing for an endpoint that did not answer. `known` is the last block that was chosen as
/// finalized, so that an endpoint on a dead fork does not take over while the others are down.
ChainChoice choose_chain(std::span<const std::optional<ChainView>> views, const std::optional<Link>& known,
                         const HoldsBlock& holds);

/// The part of `view` that can be believed with nothing to hold it against.
std::optional<ChainView> finalized_part(ChainView view);

}  // namespace chainkeep
