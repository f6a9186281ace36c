#pragma once

#include <list>
#include <map>
#include <mutex>

#include "store/store.hpp"

namespace chainkeep {

/// Execution blocks' hashes by number, as one layer has them.
using ExecutionHashes = std::map<uint64_t, Hash>;

/// Holds the two layers of a store against each other: a finalized payload must be the finalized execution block of
/// its number. Before finality they may differ, as one node sees a reorg first.
class LayerCheck {
  public:
    LayerCheck(Store& consensus, Store& execution) : consensus_(consensus), execution_(execution) {}

    /// Runs `commit` unless the other layer has, or is committing, another hash for one of `blocks`. Throws BadData.
    void commit_if_agreed(Layer layer, const ExecutionHashes& blocks, const std::function<void()>& commit);

    /// What `layer` has stored at the positions of `range`.
    ExecutionHashes stored(Layer layer, Range range) const;

  private:
    struct Committing {
        Layer layer;
        const ExecutionHashes* blocks;
    };

    ExecutionHashes finalized_in(Layer layer, Range numbers) const;
    ExecutionHashes finalized_payloads(Range numbers, Position finalized) const;

    Store& consensus_;
    Store& execution_;
    std::mutex mutex_;
    std::list<Committing> committing_;
};

}  // namespace chainkeep
