#pragma once

#include "execution/block.hpp"
#include "execution/events/log.hpp"
#include "node/route.hpp"

namespace chainkeep {

/// The headers that a job has asked for by number.
class Headers {
  public:
    Headers(Route& route, const execution::Chain& chain) : route_(route), chain_(chain) {}

    const execution::BriefHeader& at(Position number);
    Hash parent_of(Position number) {
        return known_.contains(number - 1) ? at(number - 1).link.hash : at(number).link.parent;
    }
    /// Throws BadData unless the headers of `range` link. A node may serve an orphan by number.
    void check_links(Range range);
    /// Asks in batches for those that it lacks.
    void fetch(const std::vector<Position>& numbers);
    void add(const execution::BriefHeader& header) { known_.insert_or_assign(header.link.position, header); }
    void forget_before(Position number) { known_.erase(known_.begin(), known_.lower_bound(number)); }

    /// Gives each block its time, from as few headers as fix them all. None is after `last`. Throws BadData if a header
    /// contradicts a block's logs.
    void date(execution::LogsByBlock& blocks, Position last);

  private:
    /// Two headers that are exactly as many slots as blocks apart fix the time of each block between them.
    bool fix_times_between(Position first, Position last) const;

    Route& route_;
    const execution::Chain& chain_;
    std::map<Position, execution::BriefHeader> known_;
};

}  // namespace chainkeep
