#pragma once

#include <optional>
#include <string_view>

#include "consensus/chain_spec.hpp"

namespace chainkeep::consensus {

/// The spec of the public network with this `CONFIG_NAME`, for reading files with no node. It has only the keys that
/// blocks need, and only the forks that were scheduled at this release.
std::optional<ChainSpec> public_spec(std::string_view name);

}  // namespace chainkeep::consensus
