#pragma once

#include <map>

#include "engine/plan/plan.hpp"
#include "monitor/metrics.hpp"

namespace chainkeep {

/// Streams the rows that a scope keeps into a draft, and commits them with their coverage.
class RowWriter {
  public:
    RowWriter(Store& store, const LoaderInfo& loader, const Job& job);

    Batch& batch() { return batch_; }
    /// A chain's job has `edges`, and the same for each of its chunks.
    Commit commit_of(const Job& job, const Edges& edges = {}, std::span<const Edges> of_chunks = {}) const;
    void commit(const Commit& commit);
    void commit(const Job& job) { commit(commit_of(job)); }

  private:
    const LoaderInfo& loader_;
    uint64_t chunk_size_;
    std::unique_ptr<Draft> own_draft_;
    Draft& draft_;
    metrics::UnderWay under_way_;
    std::map<const Table*, size_t> row_counts_;
    Batch batch_;
};

/// The same for a chain's records, whose hashes it notes at each line of the chunk grid.
class JobWriter {
  public:
    JobWriter(Store& store, const Loader& loader, const Job& job);

    /// Records come in order. The positions between them are taken to be vacant.
    void add(Record& record);
    /// `edges` must be those of the records added.
    Commit finish(Edges edges);
    void commit(const Commit& commit) { rows_.commit(commit); }

  private:
    void advance_to(Position position);

    const Loader& loader_;
    const Job& job_;
    RowWriter rows_;
    Position next_;
    /// The job's range on the chunk grid, and what each piece holds so far.
    std::vector<Range> pieces_;
    std::vector<Edges> edges_;
    size_t piece_ = 0;
};

/// Records why `range` is not completed, wherever it is not.
void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why);
void record_failure(Store& store, const LoaderInfo& loader, const Job& job, std::string_view cause);

}  // namespace chainkeep
