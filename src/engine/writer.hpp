#pragma once

#include "engine/plan.hpp"

namespace chainkeep {

/// Turns a job's records into rows, streams those into a draft, and commits them with their coverage.
class JobWriter {
  public:
    JobWriter(Store& store, const Loader& loader, const Job& job, uint64_t chunk_size);

    /// Records come in order. The positions between them are taken to be vacant.
    void add(Record& record);
    /// `edges` must be those of the records added.
    void commit(const Edges& edges);

  private:
    void advance_to(Position position);
    void flush(size_t above_bytes);

    const Loader& loader_;
    const Job& job_;
    std::unique_ptr<Draft> draft_;
    Batch batch_;
    Position next_;
    /// The job's range on the chunk grid, and the last hash that each piece holds.
    std::vector<Range> pieces_;
    std::vector<std::optional<Hash>> last_hashes_;
    std::vector<PayloadEdges> payloads_;
    size_t piece_ = 0;
};

/// Records why `range` is not completed, wherever it is not.
void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why, uint64_t chunk_size);

}  // namespace chainkeep
