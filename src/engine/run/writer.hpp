#pragma once

#include "engine/plan/plan.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {

/// Streams the rows that a job's scope keeps into a draft, and commits them with their coverage.
class RowWriter {
  public:
    RowWriter(const Indexer& indexer, const Loader& loader, const Job& job);
    RowWriter(const RowWriter&) = delete;
    RowWriter& operator=(const RowWriter&) = delete;
    ~RowWriter() { note_reached(job_.range.begin); }

    Batch& batch() { return batch_; }

    /// Shows the job as fetched up to here.
    void note_reached(Position end);

    /// The step that stores `job`, which may be a first part of the writer's. A chain's has `edges`, and the same for
    /// each of its chunks.
    Replace replacement(const Job& job, const Edges& edges = {}, std::span<const Edges> of_chunks = {}) const;
    /// Whatever depends on the rows that `replace` changes goes in the same commit.
    void commit(const Replace& replace);
    void commit(const Job& job) { commit(replacement(job)); }

  private:
    Commit clearing_of(const Replace& replace) const;

    const Indexer& indexer_;
    const Loader& loader_;
    const Job& job_;
    std::unique_ptr<Draft> own_draft_;
    Draft& draft_;
    metrics::UnderWay under_way_;
    std::map<const Table*, size_t> row_counts_;
    uint64_t in_hand_ = 0;
    Batch batch_;
};

/// Records why `range` is not completed, wherever it is not. Throws StaleBasis unless the guard's inputs hold.
void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why, const InputGuard& guard = {});

}  // namespace chainkeep
