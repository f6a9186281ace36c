#include "node/chain_choice.hpp"

#include "support.hpp"

namespace chainkeep {
namespace {

using Kind = Standing::Kind;

/// A node whose blocks after `fork` are of a branch of its own. Branch 0 is the trunk.
struct Node {
    Position head;
    std::optional<Position> finalized;
    uint8_t branch = 0;
    Position fork = 0;
    Position oldest = 0;

    Hash hash_at(Position position) const {
        return {static_cast<uint8_t>(position), static_cast<uint8_t>(position >> 8),
                position > fork ? branch : uint8_t{0}};
    }
    Link at(Position position) const { return {position, hash_at(position), hash_at(position - 1)}; }
    ChainView view() const { return {at(head), finalized.transform(std::bind_front(&Node::at, this))}; }
};

const Node good{700, 636};

struct Outcome : ChainChoice {
    Kind kind(size_t node) const { return standings.at(node)->kind; }
    /// The last position that the node may be asked about.
    std::optional<Position> reach(size_t node) const {
        return standings.at(node)->trusted.transform([](const ChainView& view) { return view.head.position; });
    }
    size_t questions = 0;
};

Outcome choose(const std::vector<Node>& nodes, const std::optional<Link>& known = std::nullopt) {
    std::vector<std::optional<ChainView>> views;
    views.reserve(nodes.size());
    for (const Node& node : nodes) views.emplace_back(node.view());
    size_t questions = 0;
    const ChainChoice choice = choose_chain(views, known, [&](size_t index, const Link& block) {
        ++questions;
        if (block.position < nodes[index].oldest) return Holds::unknown;
        return nodes[index].hash_at(block.position) == block.hash ? Holds::yes : Holds::no;
    });
    return {choice, questions};
}

TEST(ChainChoice, CostsNoRequestWhileTheNodesAgree) {
    const Outcome outcome = choose({{699, 636}, good, good}, good.at(636));
    EXPECT_EQ(outcome.leader, 1);
    EXPECT_EQ(outcome.reach(0), 699);
    EXPECT_EQ(outcome.questions, 0);
}

TEST(ChainChoice, PassesOverADeadForkWhateverItsHeight) {
    for (const Position head : {500, 800}) {
        const Outcome outcome = choose({{head, 244, 1, 250}, good});
        EXPECT_EQ(outcome.leader, 1);
        EXPECT_EQ(outcome.kind(0), Kind::forked);
        EXPECT_EQ(outcome.reach(0), std::nullopt);
    }
}

TEST(ChainChoice, TakesTheHighestHeadThatBuildsOnAnothersFinalizedBlock) {
    const Outcome outcome = choose({good, {705, 604}, {703, std::nullopt}});
    EXPECT_EQ(outcome.leader, 1);
    EXPECT_EQ(outcome.standings[1]->trusted->finalized->position, 636);
    EXPECT_EQ(outcome.reach(2), 703);
}

TEST(ChainChoice, AsksANodeOnARivalBranchOnlyAboutWhatIsFinalized) {
    const Outcome outcome = choose({good, {699, 636, 1, 690}});
    EXPECT_EQ(outcome.kind(1), Kind::on_chain);
    EXPECT_EQ(outcome.reach(1), 636);
}

TEST(ChainChoice, AsksANodeThatIsBehindOnlyAboutWhatItHasFinalized) {
    for (const Position oldest : {0, 600}) {
        const Outcome outcome = choose({{700, 636, 0, 0, oldest}, {500, 436}});
        EXPECT_EQ(outcome.kind(1), Kind::behind);
        EXPECT_EQ(outcome.reach(1), 436);
    }
}

TEST(ChainChoice, LetsNoDeadForkLeadWhileTheGoodNodeIsDown) {
    for (const Position head : {500, 800})
        EXPECT_EQ(choose({{head, 244, 1, 250}, {100, 36}}, good.at(636)).leader, std::nullopt);
}

TEST(ChainChoice, SettlesConflictingFinalityOnlyByWhatWasFinalBefore) {
    const Node rival{900, 836, 1, 250};
    EXPECT_EQ(choose({good, rival}).kind(0), Kind::rival);
    const Outcome outcome = choose({good, rival}, good.at(604));
    EXPECT_EQ(outcome.leader, 0);
    EXPECT_EQ(outcome.kind(1), Kind::forked);
}

TEST(ChainChoice, GoesByTheHighestHeadOnAChainWithoutFinality) {
    const Outcome outcome = choose({{500, std::nullopt, 1, 250}, {700, std::nullopt}, {600, std::nullopt}});
    EXPECT_EQ(outcome.leader, 1);
    EXPECT_EQ(outcome.reach(0), std::nullopt);
    EXPECT_EQ(outcome.reach(2), 600);
}

}  // namespace
}  // namespace chainkeep
