#include "codec/ssz/root.hpp"

#include <bit>
#include <cstring>

namespace chainkeep::ssz {
namespace {

constexpr size_t deepest = 64;

/// The root of an all-zero tree of each depth.
const std::vector<Hash>& zero_roots() {
    static const auto roots = [] {
        std::vector<Hash> made(deepest + 1);
        for (uint32_t depth = 0; depth < deepest; ++depth) sha256_pairs({{{depth, depth, depth + 1}}}, made);
        return made;
    }();
    return roots;
}

}  // namespace

// The first nodes are the zero roots, so the one of a depth has that index.
Tree::Tree() : nodes_(zero_roots()) {}

void Tree::clear() {
    nodes_.resize(zero_roots().size());
    for (auto& pairs : rounds_) pairs.clear();
}

Tree::Node Tree::of_bytes(ByteView packed, Limit max_chunks) {
    const size_t first = nodes_.size();
    nodes_.resize(first + (packed.size() + 31) / 32);
    if (!packed.empty()) std::memcpy(&nodes_[first], packed.data(), packed.size());
    leaves_.clear();
    for (size_t index = first; index < nodes_.size(); ++index) leaves_.push_back({static_cast<uint32_t>(index), 0});
    return of_nodes(leaves_, max_chunks);
}

Tree::Node Tree::of_nodes(std::span<Node> level, Limit max_chunks) {
    if (max_chunks.progressive) return progressive(level, 1);
    const uint32_t depth = max_chunks.most > 1 ? std::bit_width(max_chunks.most - 1) : 0;
    if (level.empty()) return {depth, 0};
    for (uint32_t height = 0; height < depth; ++height) {
        for (size_t i = 0; i < level.size(); i += 2) {
            level[i / 2] = join(level[i], i + 1 < level.size() ? level[i + 1] : Node{height, 0});
        }
        level = level.first((level.size() + 1) / 2);
    }
    return level.front();
}

/// A tree of `width` chunks, beside the same for the rest at four times the width.
Tree::Node Tree::progressive(std::span<Node> chunks, uint64_t width) {
    if (chunks.empty()) return {0, 0};
    const size_t taken = std::min<size_t>(width, chunks.size());
    const Node first = of_nodes(chunks.first(taken), width);
    return join(first, progressive(chunks.subspan(taken), 4 * width));
}

Tree::Node Tree::mix_in(Node root, uint64_t number) {
    return join(root, of_bytes(std::bit_cast<FixedBytes<8>>(number), 1));
}

inline Tree::Node Tree::join(Node left, Node right) {
    const uint32_t round = std::max(left.rounds, right.rounds);
    const Node parent{static_cast<uint32_t>(nodes_.size()), round + 1};
    nodes_.emplace_back();
    if (rounds_.size() <= round) rounds_.resize(round + 1);
    rounds_[round].push_back({left.index, right.index, parent.index});
    return parent;
}

Hash Tree::hash_of(Node node) {
    for (const auto& pairs : rounds_) sha256_pairs(pairs, nodes_);
    return nodes_[node.index];
}

}  // namespace chainkeep::ssz
