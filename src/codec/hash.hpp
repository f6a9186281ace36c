#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "base/bytes.hpp"

namespace chainkeep {

Hash sha256(ByteView message);

/// The Keccak-256 of the parts joined end to end.
Hash keccak256(std::initializer_list<ByteView> parts);

inline Hash keccak256(ByteView message) {
    return keccak256({message});
}

/// Two nodes of a Merkle tree and their parent, as indexes.
struct HashPair {
    uint32_t left;
    uint32_t right;
    uint32_t parent;
};

/// Sets each parent to the SHA-256 of its children. No parent may be a child in the same call.
void sha256_pairs(std::span<const HashPair> pairs, std::span<Hash> nodes);

/// Many at once is several times as fast as one by one.
std::vector<Hash> keccak256_each(std::span<const ByteView> messages);

}  // namespace chainkeep
