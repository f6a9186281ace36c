#include "codec/trie.hpp"

#include <algorithm>
#include <ranges>

#include "codec/hash.hpp"
#include "codec/rlp.hpp"

namespace chainkeep {
namespace {

struct Node {
    ByteView encoded;
    Hash hash;
};

struct Leaf {
    /// A nibble in each character.
    std::string key;
    ByteView value;
    Node node;
};

std::string key_of(size_t index) {
    std::string bytes;
    rlp::append_uint(bytes, index);
    std::string nibbles;
    for (const uint8_t byte : as_bytes(bytes)) {
        nibbles += static_cast<char>(byte >> 4);
        nibbles += static_cast<char>(byte & 0xf);
    }
    return nibbles;
}

size_t shared_nibbles(const Leaf& first, const Leaf& second) {
    return std::ranges::mismatch(first.key, second.key).in1 - first.key.begin();
}

enum class NodeKind : uint8_t { leaf, extension };

/// The hex-prefix encoding.
void append_path(std::string& out, std::string_view nibbles, NodeKind kind) {
    const size_t odd = nibbles.size() % 2;
    std::string packed{static_cast<char>((kind == NodeKind::leaf ? 0x20 : 0) | (odd != 0 ? 0x10 | nibbles[0] : 0))};
    for (size_t i = odd; i < nibbles.size(); i += 2) packed += static_cast<char>(nibbles[i] << 4 | nibbles[i + 1]);
    rlp::append_bytes(out, as_bytes(packed));
}

/// The list's size is worked out first, which saves moving the value to make room for it.
void append_leaf(std::string& out, std::string_view nibbles, ByteView value) {
    std::string start;
    append_path(start, nibbles, NodeKind::leaf);
    out += rlp::list_header(start.size() + rlp::encoded_size(value));
    out += start;
    rlp::append_bytes(out, value);
}

/// A parent holds a short node itself, and the hash of any other.
void append_reference(std::string& out, const Node& node) {
    node.encoded.size() < node.hash.size() ? void(out += as_text(node.encoded)) : rlp::append_bytes(out, node.hash);
}

/// Appends the node above two or more sorted leaves that share their first `depth` nibbles.
void append_inner(std::string& out, std::span<const Leaf> leaves, size_t depth) {
    const size_t start = out.size();
    const size_t shared = shared_nibbles(leaves.front(), leaves.back());
    const bool is_branch = shared == depth;
    std::vector<std::span<const Leaf>> groups;
    if (is_branch) {
        const auto nibble_of = [&](const Leaf& leaf) { return leaf.key[depth]; };
        // No key is the start of another, so the last place, that of a branch's own value, stays empty.
        for (char nibble = 0; nibble <= 16; ++nibble)
            groups.emplace_back(std::ranges::equal_range(leaves, nibble, {}, nibble_of));
    } else {
        append_path(out, std::string_view(leaves.front().key).substr(depth, shared - depth), NodeKind::extension);
        groups.push_back(leaves);
    }

    Encodings inner;
    for (const auto group : groups) {
        if (group.size() > 1)
            inner.add([&](std::string& to) { append_inner(to, group, is_branch ? depth + 1 : shared); });
    }
    const std::vector<ByteView> encoded = inner.views();
    const std::vector<Hash> hashes = keccak256_each(encoded);
    size_t next = 0;
    for (const auto group : groups) {
        if (group.empty()) rlp::append_bytes(out, {});
        if (group.size() == 1) append_reference(out, group.front().node);
        if (group.size() <= 1) continue;
        append_reference(out, {encoded[next], hashes[next]});
        ++next;
    }
    rlp::close_list(out, start);
}

}  // namespace

std::vector<ByteView> Encodings::views() const {
    std::vector<ByteView> all;
    all.reserve(ends_.size());
    size_t begin = 0;
    for (const size_t end : ends_) {
        all.push_back(as_bytes(bytes_).subspan(begin, end - begin));
        begin = end;
    }
    return all;
}

Hash ordered_trie_root(std::span<const ByteView> values, std::vector<Hash>* value_hashes) {
    if (values.empty()) return keccak256(as_bytes("\x80"));
    constexpr size_t most_leaf_overhead = 32;
    size_t bytes = 0;
    std::vector<Leaf> leaves;
    leaves.reserve(values.size());
    for (const ByteView value : values) {
        leaves.push_back({key_of(leaves.size()), value});
        bytes += value.size() + most_leaf_overhead;
    }
    // Keys sort as their indexes do, but that of 0 is 0x80.
    std::ranges::rotate(leaves | std::views::take(0x80), leaves.begin() + 1);

    // Leaves are nearly all of the bytes. Each one's depth follows from its neighbours, so they are hashed together.
    Encodings encodings(bytes);
    for (size_t i = 0; i < leaves.size(); ++i) {
        const Leaf& leaf = leaves[i];
        const size_t depth = std::max(i > 0 ? shared_nibbles(leaves[i - 1], leaf) + 1 : 0,
                                      i + 1 < leaves.size() ? shared_nibbles(leaf, leaves[i + 1]) + 1 : 0);
        encodings.add(
            [&](std::string& out) { append_leaf(out, std::string_view(leaf.key).substr(depth), leaf.value); });
    }
    std::vector<ByteView> encoded = encodings.views();
    if (value_hashes != nullptr) encoded.append_range(values);
    const std::vector<Hash> hashes = keccak256_each(encoded);
    if (value_hashes != nullptr) value_hashes->assign_range(hashes | std::views::drop(leaves.size()));
    if (leaves.size() == 1) return hashes.front();

    for (size_t i = 0; i < leaves.size(); ++i) leaves[i].node = {encoded[i], hashes[i]};
    std::string root;
    append_inner(root, leaves, 0);
    return keccak256(as_bytes(root));
}

}  // namespace chainkeep
