#pragma once

#include <set>

#include "source/source.hpp"

namespace chainkeep::test {

/// A toy block's hash is its name, such as `a7` for position 7 of branch `a`, followed by zeros.
Hash hash_of(std::string_view name);
std::string name_in(const Hash& hash);

struct ToyBlock {
    Link link;
    Hash carried_in{};
    Hash carried_out{};
};

/// A chain, and what its node can tell of it. Blocks are worked out when asked for, so it may be of any length.
struct Script {
    Position head = 0;
    Position finalized = 0;
    /// The positions that have no block. The first, the head and the finalized one must have one.
    std::set<Position> empty;
    /// A block's child decides what it carries on, so the head cannot be stored.
    bool child_decides = false;

    /// The node has no blocks before the one, and no replies before the other.
    Position oldest_block = 0;
    Position oldest_reply = 0;
    /// The node gives up on the blocks here, and on the replies here.
    Range failing_blocks;
    Range failing_replies;

    /// Puts the blocks of the next branch in place of those from `position` on.
    void fork_at(Position position);
    /// Replaces the children of this block with ones by which it carries on another hash. Its own hash stays.
    void flip(Position position);

    std::optional<ToyBlock> block_at(Position position) const;
    /// The name of the last block up to here, with `'` after it if that is flipped. It is what the block carries on.
    std::string state_at(Position position) const;
    Edges edges_of(Range range) const;

    /// The first position of each branch.
    std::map<Position, char> branches{{0, 'a'}};
    std::set<std::string> flipped;

  private:
    /// Empty if there is none.
    std::string name_before(Position end) const;
    Hash carried_before(Position end) const;
};

/// A node that answers from a script as it is at that moment, and notes what it was asked.
class ScriptedSource : public Source {
  public:
    using MakeRecord = std::function<std::unique_ptr<Record>(const ToyBlock&)>;

    ScriptedSource(const Script& script, MakeRecord make_record);

    /// The reply to a fetched loader's question.
    std::function<std::string(const Question&)> answer;
    std::vector<Range> fetched;
    std::vector<Position> asked;

    size_t endpoint_count() const override { return 1; }
    double round_trip_seconds() const override { return 0; }
    ChainView survey(const RetryBudget& budget) override;
    ChainView view() const override { return view_; }
    Position oldest(Position from, const RetryBudget& budget) override;
    std::optional<Position> first_from(Timestamp /*time*/, const RetryBudget& /*budget*/) override { return {}; }
    std::optional<Timestamp> time_of(Position /*position*/, const RetryBudget& /*budget*/) override { return {}; }
    Edges fetch(Range range, Tie tie, size_t attempt, const RecordVisitor& visit, const RetryBudget& budget) override;
    std::unique_ptr<Replies> ask(const Inquiry& inquiry, size_t attempt, const RetryBudget& budget) override;
    void read_headers(const std::function<void(ChainReader&)>& work, const RetryBudget& budget) override;

  private:
    const Script& script_;
    MakeRecord make_record_;
    ChainView view_;
};

}  // namespace chainkeep::test
