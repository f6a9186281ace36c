#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace chainkeep {

/// The root of the Merkle Patricia trie that maps `rlp(index)` to each value, as headers hold it for transactions,
/// receipts and withdrawals (Yellow Paper, appendix D). The hash of each value comes almost free with it, as a long one
/// and its leaf are then hashed side by side.
Hash ordered_trie_root(std::span<const ByteView> values, std::vector<Hash>* value_hashes = nullptr);

/// Encoded values, end to end in one buffer.
class Encodings {
  public:
    explicit Encodings(size_t expected_bytes = 0) { bytes_.reserve(expected_bytes); }

    /// `encode` appends one value to the string that it is given.
    void add(auto&& encode) {
        encode(bytes_);
        ends_.push_back(bytes_.size());
    }
    /// They last until the next `add`.
    std::vector<ByteView> views() const;

  private:
    std::string bytes_;
    std::vector<size_t> ends_;
};

}  // namespace chainkeep
