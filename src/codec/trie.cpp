#include "codec/trie.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep {
namespace {

struct Leaf {
    /// A nibble in each character.
    std::string key;
    const std::string* value;
    std::string encoded;
    Hash hash;
};

std::string key_of(size_t index) {
    std::string bytes;
    rlp::append_uint(bytes, index);
    std::string nibbles;
    for (const uint8_t byte : as_bytes(bytes)) nibbles += {static_cast<char>(byte >> 4), static_cast<char>(byte & 0xf)};
    return nibbles;
}

size_t shared_nibbles(const Leaf& first, const Leaf& second) {
    return std::ranges::mismatch(first.key, second.key).in1 - first.key.begin();
}

/// The hex-prefix encoding.
void append_path(std::string& out, std::string_view nibbles, bool is_leaf) {
    const size_t odd = nibbles.size() % 2;
    std::string packed{static_cast<char>((is_leaf ? 0x20 : 0) | (odd != 0 ? 0x10 | nibbles[0] : 0))};
    for (size_t i = odd; i < nibbles.size(); i += 2) packed += static_cast<char>(nibbles[i] << 4 | nibbles[i + 1]);
    rlp::append_bytes(out, as_bytes(packed));
}

/// A parent holds a short node itself, and the hash of any other.
void append_reference(std::string& out, const std::string& node, const Hash& hash) {
    node.size() < hash.size() ? void(out += node) : rlp::append_bytes(out, hash);
}

/// The node above two or more sorted leaves that share their first `depth` nibbles.
std::string inner_node(std::span<const Leaf> leaves, size_t depth) {
    std::string node;
    const auto append_child = [&](std::span<const Leaf> below, size_t child_depth) {
        if (below.empty()) return rlp::append_bytes(node, {});
        if (below.size() == 1) return append_reference(node, below[0].encoded, below[0].hash);
        const std::string child = inner_node(below, child_depth);
        append_reference(node, child, keccak256(as_bytes(child)));
    };
    if (const size_t shared = shared_nibbles(leaves.front(), leaves.back()); shared > depth) {
        append_path(node, std::string_view(leaves.front().key).substr(depth, shared - depth), /*is_leaf=*/false);
        append_child(leaves, shared);
    } else {
        for (char nibble = 0; nibble < 16; ++nibble) {
            append_child(
                std::ranges::equal_range(leaves, nibble, {}, [&](const Leaf& leaf) { return leaf.key[depth]; }),
                depth + 1);
        }
        // No key is the start of another, so a branch never has a value.
        rlp::append_bytes(node, {});
    }
    rlp::close_list(node, 0);
    return node;
}

}  // namespace

Hash ordered_trie_root(std::span<const std::string> values, std::vector<Hash>* value_hashes) {
    if (values.empty()) return keccak256(as_bytes("\x80"));
    std::vector<Leaf> leaves;
    leaves.reserve(values.size());
    for (const std::string& value : values) leaves.push_back({key_of(leaves.size()), &value});
    std::ranges::sort(leaves, {}, &Leaf::key);

    // Leaves are nearly all of the bytes. Each one's depth follows from its neighbours, so they are hashed together.
    std::vector<ByteView> encoded;
    encoded.reserve(2 * leaves.size());
    for (size_t i = 0; i < leaves.size(); ++i) {
        Leaf& leaf = leaves[i];
        const size_t depth = std::max(i > 0 ? shared_nibbles(leaves[i - 1], leaf) + 1 : 0,
                                      i + 1 < leaves.size() ? shared_nibbles(leaf, leaves[i + 1]) + 1 : 0);
        leaf.encoded.reserve(leaf.value->size() + 32);
        append_path(leaf.encoded, std::string_view(leaf.key).substr(depth), /*is_leaf=*/true);
        rlp::append_bytes(leaf.encoded, as_bytes(*leaf.value));
        rlp::close_list(leaf.encoded, 0);
        encoded.push_back(as_bytes(leaf.encoded));
    }
    if (value_hashes != nullptr) encoded.append_range(values | std::views::transform(as_bytes));
    const std::vector<Hash> hashes = keccak256_each(encoded);
    if (value_hashes != nullptr) value_hashes->assign_range(hashes | std::views::drop(leaves.size()));
    for (size_t i = 0; i < leaves.size(); ++i) leaves[i].hash = hashes[i];
    return leaves.size() == 1 ? hashes[0] : keccak256(as_bytes(inner_node(leaves, 0)));
}

}  // namespace chainkeep
