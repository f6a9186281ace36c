#pragma once

#include <algorithm>

#include "codec/hash.hpp"
#include "codec/ssz/shape.hpp"

namespace chainkeep::ssz {

/// A Merkle tree that is laid out first and hashed after, so that all the nodes of a round are hashed together.
class Tree {
  public:
    struct Node {
        uint32_t index;
        /// The rounds of hashing after which it is known.
        uint32_t rounds;
    };

    Tree();

    /// Forgets the nodes and keeps their memory.
    void clear();

    /// The root of `packed`, cut into 32-byte chunks and padded with zeros to a tree that can hold `max_chunks`.
    Node of_bytes(ByteView packed, Limit max_chunks);
    /// The same for chunks that are roots themselves. It uses `level` up.
    Node of_nodes(std::span<Node> level, Limit max_chunks);
    /// A list's length, or a progressive container's active fields.
    Node mix_in(Node root, uint64_t number);

    Hash hash_of(Node node);

  private:
    Node progressive(std::span<Node> chunks, uint64_t width);
    Node join(Node left, Node right);

    std::vector<Hash> nodes_;
    std::vector<std::vector<HashPair>> rounds_;
    std::vector<Node> leaves_;
};

/// Lays out the tree of a value.
template <class Preset>
class Merkleizer {
  public:
    using Node = Tree::Node;

    Merkleizer(const Preset& preset, Tree& tree) : preset_(preset), tree_(tree) {}

    /// Integers and arrays are their own chunks.
    template <class Type>
        requires(!Container<Type> && !requires(Type maybe) { maybe.has_value(); })
    Node root(const Type& value, Plain /*shape*/) const {
        if constexpr (std::is_same_v<Type, Uint256>) {
            Hash chunk;
            std::ranges::reverse_copy(value.big_endian, chunk.begin());
            return tree_.of_bytes(chunk, 1);
        } else {
            return tree_.of_bytes(packed(std::span(&value, 1)), chunks(sizeof value, 8));
        }
    }

    template <class Type>
    Node root(const std::optional<Type>& value, auto shape) const {
        return root(*value, shape);
    }

    Node root(ByteView bits, Bitvector shape) const { return tree_.of_bytes(bits, chunks(shape.bits, 1)); }

    Node root(ByteView bytes, ByteList shape) const {
        return tree_.mix_in(tree_.of_bytes(bytes, chunks(shape.max_bytes, 8)), bytes.size());
    }

    Node root(ByteView bitlist, Bitlist shape) const {
        const uint64_t length = bit_count(bitlist);
        std::vector<uint8_t> bits(bitlist.begin(), bitlist.end());
        bits.back() ^= static_cast<uint8_t>(1U << length % 8);
        bits.resize((length + 7) / 8);
        return tree_.mix_in(tree_.of_bytes(bits, chunks(shape.max_bits, 1)), length);
    }

    template <class Type, class Item>
    Node root(const std::vector<Type>& items, List<Item> shape) const {
        if constexpr (Uint64<Type>) {
            return tree_.mix_in(tree_.of_bytes(packed(items), chunks(shape.max_items, 64)), items.size());
        } else {
            std::vector<Node> roots;
            roots.reserve(items.size());
            for (const Type& item : items) roots.push_back(root(item, shape.item));
            return tree_.mix_in(tree_.of_nodes(roots, shape.max_items), items.size());
        }
    }

    Node root(const Container auto& container, Plain /*shape*/) const {
        std::vector<Node> roots;
        each_field(container, preset_, [&](std::string_view /*name*/, const auto& member, auto shape) {
            roots.push_back(root(member, shape));
        });
        if (!container.is_progressive(preset_)) return tree_.of_nodes(roots, roots.size());
        const uint64_t all_active = (uint64_t{1} << roots.size()) - 1;
        return tree_.mix_in(tree_.of_nodes(roots, {roots.size(), true}), all_active);
    }

  private:
    static Limit chunks(Limit items, uint64_t item_bits) {
        return {(items.most * item_bits + 255) / 256, items.progressive};
    }

    static ByteView packed(const auto& values) {
        return {reinterpret_cast<const uint8_t*>(values.data()), std::span(values).size_bytes()};
    }

    const Preset& preset_;
    Tree& tree_;
};

Hash hash_tree_root(const Container auto& container, const auto& preset) {
    thread_local Tree tree;
    tree.clear();
    return tree.hash_of(Merkleizer(preset, tree).root(container, Plain{}));
}

}  // namespace chainkeep::ssz
