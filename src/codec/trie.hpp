#pragma once

#include <string>

#include "base/bytes.hpp"

namespace chainkeep {

/// The root of the Merkle Patricia trie that maps `rlp(index)` to each value, as headers hold it for transactions,
/// receipts and withdrawals (Yellow Paper, appendix D).
Hash ordered_trie_root(std::span<const std::string> values);

}  // namespace chainkeep
