#pragma once

#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

/// The stored blocks of `range`, from their tables or else from their replies. Each block also tells which of the
/// tables in `operations` it has rows in.
std::vector<BlockFacts> stored_blocks(const StoredInputs& stored, const ChainSpec& spec, Range range,
                                      std::span<const std::string_view> operations);

}  // namespace chainkeep::consensus
