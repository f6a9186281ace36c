#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace chainkeep {

/// The root of the Merkle Patricia trie that maps `rlp(index)` to each value, as headers hold it for transactions,
/// receipts and withdrawals (Yellow Paper, appendix D). The hash of each value comes almost free with it, as a long one
/// and its leaf are then hashed side by side.
Hash ordered_trie_root(std::span<const std::string> values, std::vector<Hash>* value_hashes = nullptr);

}  // namespace chainkeep
