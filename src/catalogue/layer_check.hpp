#pragma once

#include <list>
#include <map>
#include <mutex>

#include "engine/indexer.hpp"

namespace chainkeep {

/// Holds the two layers of a store against each other: a finalized payload must be the finalized execution block of
/// its number. Before finality they may differ, as one node sees a reorg first.
class LayerCheck : public CrossCheck {
  public:
    LayerCheck(StoreReader& consensus, StoreReader& execution) : consensus_(consensus), execution_(execution) {}

    void commit_if_agreed(Layer layer, const SharedBlocks& blocks, const std::function<void()>& commit) override;
    SharedBlocks stored(Layer layer, Range range) const override;

  private:
    struct Committing {
        Layer layer;
        const SharedBlocks* blocks;
    };

    SharedBlocks finalized_in(Layer layer, Range numbers) const;
    SharedBlocks finalized_payloads(Range numbers, Position finalized) const;

    StoreReader& consensus_;
    StoreReader& execution_;
    std::mutex mutex_;
    std::list<Committing> committing_;
};

}  // namespace chainkeep
