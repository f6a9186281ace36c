#include "source/chain_walk.hpp"

#include <ranges>
#include <set>

#include "node/chain_source.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

using testing::ElementsAre;

Hash hash_of(Position position, uint8_t branch = 0) {
    return {1, static_cast<uint8_t>(position), branch};
}

class LinkRecord : public Record {
  public:
    explicit LinkRecord(const Link& link) : link_(link) {}
    Link link() const override { return link_; }
    void add_rows(Batch& /*batch*/, const Scope& /*scope*/) override {}

  private:
    Link link_;
};

/// An honest node with blocks at the given positions, until a test edits its answers.
class FakeNode : public ChainReader {
  public:
    explicit FakeNode(const std::set<Position>& positions) {
        for (const Position position : positions) add(head = {position, hash_of(position), head.hash});
    }

    void add(const Link& link) { by_position[link.position] = by_hash[link.hash] = link; }
    void forget(Position position) { by_hash.erase(by_position.extract(position).mapped().hash); }

    std::vector<Position> walk(Range range, Tie tie = Tie::near) {
        std::vector<Position> positions;
        edges = walk_chain(*this, range, tie, [&](const Record& record) {
            EXPECT_EQ(record.link().hash, hash_of(record.link().position)) << "not canonical";
            positions.push_back(record.link().position);
        });
        return positions;
    }

    std::unique_ptr<Record> block_at(Position position) override {
        return by_position.contains(position) ? block_of(by_position[position]) : nullptr;
    }
    std::unique_ptr<Record> block_of(const Link& link) override { return std::make_unique<LinkRecord>(link); }
    std::optional<Link> header_at(Position position) override {
        return by_position.contains(position) ? std::optional(by_position[position]) : std::nullopt;
    }
    std::optional<Link> header_of(const Hash& hash) override {
        return by_hash.contains(hash) ? std::optional(by_hash[hash]) : std::nullopt;
    }
    Link tip() override { return head; }

    std::map<Position, Link> by_position;
    std::map<Hash, Link> by_hash;
    Link head;
    Edges edges;
};

TEST(ChainWalk, GivesTheEdgesOfARangeThatStartsAndEndsOnMissedSlots) {
    FakeNode node({0, 1, 4, 5, 9});
    EXPECT_THAT(node.walk({2, 8}), ElementsAre(4, 5));
    EXPECT_EQ(node.edges, (Edges{hash_of(1), hash_of(5)}));
    EXPECT_THAT(node.walk({6, 8}), ElementsAre());
    EXPECT_EQ(node.edges, (Edges{hash_of(5), hash_of(5)}));
}

TEST(ChainWalk, FindsABlockBehindAFalse404WhereverItIs) {
    for (Position hidden = 1; hidden <= 6; ++hidden) {
        FakeNode node({0, 1, 2, 3, 4, 5, 6});
        node.by_position.erase(hidden);
        EXPECT_THAT(node.walk({1, 5}), ElementsAre(1, 2, 3, 4)) << hidden;
        EXPECT_THAT(node.walk({1, 7}), ElementsAre(1, 2, 3, 4, 5, 6)) << hidden;
    }
}

TEST(ChainWalk, NeverCallsASlotMissedOnA404Alone) {
    for (Position lost = 1; lost <= 4; ++lost) {
        FakeNode node({0, 1, 2, 3, 4, 5, 6});
        node.forget(lost);
        EXPECT_REFUSED(node.walk({1, 5}), BadData, "is unknown to the node");
    }
}

TEST(ChainWalk, DropsAnOrphanEvenOneThatDisownsACanonicalBlock) {
    for (const Position parent : {1, 2}) {
        FakeNode node({0, 1, 2, 4, 5, 6});
        node.add({3, hash_of(3, 1), hash_of(parent)});
        EXPECT_THAT(node.walk({0, 6}), ElementsAre(0, 1, 2, 4, 5));
        EXPECT_THAT(node.walk({0, 4}), ElementsAre(0, 1, 2));
        EXPECT_THAT(node.walk({0, 3}), ElementsAre(0, 1, 2));
        EXPECT_THAT(node.walk({3, 5}), ElementsAre(4));
        EXPECT_EQ(node.edges.parent, hash_of(2));
    }
}

TEST(ChainWalk, TiedFarDropsOrphansInARowAtTheEndOfItsRange) {
    FakeNode node({std::from_range, std::views::iota(Position{0}, Position{200})});
    node.add({9, hash_of(9, 1), hash_of(8)});
    for (Position position = 10; position < 50; ++position)
        node.add({position, hash_of(position, 1), hash_of(position - 1, 1)});
    EXPECT_THAT(node.walk({7, 11}, Tie::far), ElementsAre(7, 8, 9, 10));
    EXPECT_EQ(node.edges.last, hash_of(10));
}

TEST(ChainWalk, ReplacesADamagedLastBlockByTheRootThatTheNodeReports) {
    FakeNode node({0, 1, 2});
    node.by_position[2].hash = hash_of(2, 1);
    EXPECT_THAT(node.walk({0, 3}), ElementsAre(0, 1, 2));
}

TEST(ChainWalk, RefusesABranchThatLeavesBeforeWhatItHasReleased) {
    FakeNode node({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    node.add({8, hash_of(8, 1), hash_of(0)});
    EXPECT_REFUSED(node.walk({0, 10}), BadData, "the block at 8 is not on the same chain");
}

TEST(FindOldest, IsNotFooledByMissedSlotsOrByAKeptGenesis) {
    std::set<Position> positions{0};
    for (Position position = 1; position < 200; ++position) {
        if (position % 7 < 3) positions.insert(position);
    }
    FakeNode node(positions);
    EXPECT_EQ(find_oldest(node, 0, node.head), 0);
    positions.erase(0);
    node.forget(positions.extract(positions.begin()).value());
    for (const Position oldest : positions) {
        EXPECT_EQ(find_oldest(node, 0, node.head), oldest);
        EXPECT_EQ(find_oldest(node, oldest + 1, node.head), oldest + 1);
        node.forget(oldest);
    }
}

}  // namespace
}  // namespace chainkeep
