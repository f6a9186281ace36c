#include "source/chain_walk.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "codec/hex.hpp"

namespace chainkeep {
namespace {

/// Blocks are held back until this many follow, so that a short orphaned branch can still be dropped.
constexpr size_t held_back = 4;
/// Past this many empty positions in a row, the node more likely lacks them.
constexpr uint64_t longest_vacancy = 8192;

class Walk {
  public:
    Walk(ChainReader& reader, Range range, const RecordVisitor& visit)
        : reader_(reader), range_(range), visit_(visit) {}

    Edges run(Tie tie) {
        for (Position position = range_.begin; position < range_.end; ++position) {
            if (auto record = reader_.block_at(position)) attach({record->link(), std::move(record)});
            while (tail_.size() > held_back) release();
        }
        anchor(std::to_underlying(tie));
        if (!released_) edges_.parent = edges_.last = tail_.front().link.parent;
        while (tail_.front().record) release();
        return edges_;
    }

  private:
    struct Entry {
        Link link;
        /// Null past the end of the range.
        std::unique_ptr<Record> record;
    };

    /// Ties the last block to what follows the range. A header that needed a repair may itself be an orphan, so it
    /// takes `depth` in a row that link at once, or the tip.
    void anchor(uint64_t depth) {
        const Link tip = reader_.tip();
        if (tip.position + 1 < range_.end) throw BadData("the node's chain ends at {}", tip.position);
        if (depth > 1) reader_.expect_headers({range_.end, std::min(range_.end + depth, tip.position + 1)});
        uint64_t linked = 0;
        for (Position position = range_.end, vacant_from = position; position <= tip.position; ++position) {
            if (position - vacant_from > longest_vacancy)
                throw BadData("the node has no block from {} to {}", vacant_from, position);
            const auto header = reader_.header_at(position);
            if (!header) continue;
            vacant_from = position + 1;
            linked = attach({*header, nullptr}) ? linked + 1 : 0;
            if (linked == depth) return;
        }
        attach({{tip.position + 1, {}, tip.hash}, nullptr});
    }

    /// Makes `entry` the end of the chain. True if it linked to what was the end.
    bool attach(Entry entry) {
        const bool linked = !tail_.empty() && tail_.back().link.hash == entry.link.parent;
        std::deque<Entry> branch;
        branch.push_front(std::move(entry));
        while (!join(branch.front().link)) {
            const Link parent = parent_of(branch.front().link);
            if (parent.position < range_.begin) {
                tail_.clear();
                break;
            }
            branch.push_front({parent, parent.position < range_.end ? reader_.block_of(parent) : nullptr});
        }
        std::ranges::move(branch, std::back_inserter(tail_));
        return linked;
    }

    /// Cuts the tail back to the parent of `link`, if we have that or need not.
    bool join(const Link& link) {
        const auto parent = std::ranges::find(tail_, link.parent, [](const Entry& entry) { return entry.link.hash; });
        if (parent != tail_.end()) {
            tail_.erase(parent + 1, tail_.end());
            return true;
        }
        if (released_ ? released_->hash != link.parent : link.position != range_.begin) return false;
        tail_.clear();
        return true;
    }

    Link parent_of(const Link& child) {
        const auto parent = reader_.header_of(child.parent);
        if (!parent) {
            const std::string other =
                tail_.empty() ? ""
                              : fmt::format("is not the block that it gave at {}, and ", tail_.back().link.position);
            throw BadData("the chain before {} should end in {}, which {}is unknown to the node", child.position,
                          to_hex(child.parent), other);
        }
        if (parent->position >= child.position || (released_ && parent->position <= released_->position)) {
            throw BadData("the block at {} is not on the same chain as those before it", child.position);
        }
        return *parent;
    }

    void release() {
        const Link link = tail_.front().link;
        if (!released_) edges_.parent = link.parent;
        edges_.last = link.hash;
        released_ = link;
        reader_.complete(*tail_.front().record, tail_.at(1).link, tail_.at(1).record.get());
        visit_(*tail_.front().record);
        tail_.pop_front();
    }

    ChainReader& reader_;
    Range range_;
    const RecordVisitor& visit_;
    std::deque<Entry> tail_;
    std::optional<Link> released_;
    Edges edges_;
};

}  // namespace

Edges walk_chain(ChainReader& reader, Range range, Tie tie, const RecordVisitor& visit) {
    return Walk(reader, range, visit).run(tie);
}

}  // namespace chainkeep
