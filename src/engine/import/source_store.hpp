#pragma once

#include "source/kept_blocks.hpp"
#include "store/reader.hpp"

namespace chainkeep {

/// Such as "slots 5 to 9", or "rewards for slots 5 to 9".
std::string describe_rows(const LoaderInfo& loader, Range range);

/// One layer of a store that is being copied, as it was when this was made. Its writers may go on meanwhile.
class SourceStore {
  public:
    explicit SourceStore(StoreReader& from) : store(from) {}

    /// Where a loader has all the replies that its rows come from.
    RangeSet with_replies(const Loader& loader) const;
    /// Runs `reading`. Throws Unusable for `range` if its rows are damaged, or have been replaced since the start.
    void read(const LoaderInfo& loader, Range range, const std::function<void()>& reading) const;

    StoreReader& store;
    /// It is read before the coverage is.
    const uint64_t last_change = store.last_change();
    const Coverage coverage = store.coverage();
};

/// The blocks of a chain in such a store, hashed afresh from its raw table.
class StoredBlocks : public KeptBlocks {
  public:
    StoredBlocks(const SourceStore& source, const ChainLoader& chain) : source_(source), chain_(chain) {}

    /// `range`, and as much around it as has a known hash at each end. Only a sparse chain needs any.
    Range with_known_edges(Range range) const;
    Edges read(Range range, const RecordVisitor& visit) override;

  private:
    std::vector<Span> loaded_spans(Range range) const;
    Edges read_sparse(const Span& span, Range range, const RecordVisitor& visit) const;
    /// The first or the last block of a sparse chain's that is stored in `range`.
    std::optional<Link> stored_block(Range range, bool last) const;

    const SourceStore& source_;
    const ChainLoader& chain_;
};

}  // namespace chainkeep
