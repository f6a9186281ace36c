#include "node/chain_choice.hpp"

#include <algorithm>

namespace chainkeep {
namespace {

using Kind = Standing::Kind;

class Chooser {
  public:
    Chooser(std::span<const std::optional<ChainView>> views, const std::optional<Link>& known, const HoldsBlock& holds)
        : views_(views), known_(known), holds_(holds), finalized_(known) {
        for (size_t i = 0; i < views.size(); ++i) {
            if (views[i]) highest_first_.push_back(i);
        }
        std::ranges::stable_sort(highest_first_, std::greater(), [&](size_t i) { return views[i]->head.position; });
    }

    ChainChoice choose() {
        for (const size_t i : highest_first_) raise_finalized(i);
        std::vector<Holds> has_finalized(views_.size());
        for (const size_t i : highest_first_) {
            has_finalized[i] = finalized_ ? has(i, *finalized_) : Holds::yes;
            if (!leader_ && has_finalized[i] == Holds::yes) leader_ = i;
        }
        ChainChoice choice{leader_, std::vector<std::optional<Standing>>(views_.size())};
        for (const size_t i : highest_first_)
            choice.standings[i] = has_finalized[i] == Holds::yes ? sharing_finality(i) : apart(i, has_finalized[i]);
        return choice;
    }

  private:
    /// Asks only where the endpoint's view does not tell.
    Holds has(size_t endpoint, const Link& block) const {
        const ChainView& view = *views_[endpoint];
        if (block.hash == view.head.hash || block.hash == view.head.parent ||
            (view.finalized && block.hash == view.finalized->hash))
            return Holds::yes;
        return block.position > view.head.position ? Holds::unknown : holds_(endpoint, block);
    }

    void raise_finalized(size_t endpoint) {
        const auto& own = views_[endpoint]->finalized;
        if (!own || (finalized_ && own->position <= finalized_->position)) return;
        // A lone endpoint is held against the store, which costs it no request.
        if (views_.size() == 1 || !known_ || has(endpoint, *known_) != Holds::no) finalized_ = own;
    }

    /// Above the finalized block, endpoints are on different branches now and then.
    Standing sharing_finality(size_t endpoint) const {
        ChainView view = *views_[endpoint];
        view.finalized = finalized_;
        if (has(*leader_, view.head) == Holds::yes) return {Kind::on_chain, view};
        return {finalized_ ? Kind::on_chain : Kind::forked, finalized_part(view)};
    }

    Standing apart(size_t endpoint, Holds has_finalized) const {
        const ChainView& view = *views_[endpoint];
        if (leader_ && view.finalized && has(*leader_, *view.finalized) == Holds::no) {
            const bool is_refuted =
                known_ && (view.finalized->position <= known_->position || has(endpoint, *known_) == Holds::no);
            return {is_refuted ? Kind::forked : Kind::rival};
        }
        if (has_finalized == Holds::no || (leader_ && has(*leader_, view.head) == Holds::no)) return {Kind::forked};
        // Nodes serve orphans by position too, so even the leader's yes does not prove this endpoint's head.
        return {Kind::behind, finalized_part(view)};
    }

    std::span<const std::optional<ChainView>> views_;
    const std::optional<Link>& known_;
    const HoldsBlock& holds_;
    std::vector<size_t> highest_first_;
    std::optional<Link> finalized_;
    std::optional<size_t> leader_;
};

}  // namespace

ChainChoice choose_chain(std::span<const std::optional<ChainView>> views, const std::optional<Link>& known,
                         const HoldsBlock& holds) {
    return Chooser(views, known, holds).choose();
}

std::optional<ChainView> finalized_part(ChainView view) {
    if (!view.finalized) return std::nullopt;
    view.head = *view.finalized;
    return view;
}

}  // namespace chainkeep
