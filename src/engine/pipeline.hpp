#pragma once

#include "engine/layer_check.hpp"
#include "engine/run/backfill.hpp"
#include "source/source.hpp"

namespace chainkeep {

class Datasets;

/// A chunk is tied only to the header after it until the next is stored, so a run that was cut short can leave a few
/// orphans at its end. Up to this many are replaced unasked.
inline constexpr uint64_t most_loose_orphans = 8;

/// A chain's blocks, between their nodes and their store.
struct Pipeline {
    const Loader& loader;
    Store& store;
    /// Null when there is no node.
    Source* source;
    LayerCheck& layers;
    Scope scope;
    uint64_t chunk_size;
    uint32_t workers;
    /// The loaders that hang on these blocks, if any can.
    Datasets* datasets = nullptr;
    /// False if only those are to be filled.
    bool stores_blocks = true;

    Goal goal(bool retry_unavailable) const { return {&loader.info(), scope, source != nullptr, retry_unavailable}; }
    /// The next job for `piece`, from what the store says now.
    std::optional<Job> plan(const Goal& goal, Range piece) const;

    /// What to do about a stored neighbour that a job's blocks do not link to.
    enum class OnConflict : uint8_t { refuse, fetch_both };

    /// Does one job. Throws GaveUp, or a Conflict if the store no longer fits the plan.
    void run(Job job, OnConflict on_conflict, const RetryBudget& budget) const;
    Work work(const Goal& goal) const;
    Job refetch(const Scope& wanted, Range range) const;
    /// Writes the records that `produce` gives, and commits them with the edges that it returns.
    void write(const Job& job, const std::stop_token& stop,
               const std::function<Edges(const RecordVisitor&)>& produce) const;

  private:
    void derive(const Job& job, const RetryBudget& budget) const;
    void fetch(const Job& job, size_t attempt, const RetryBudget& budget) const;
};

}  // namespace chainkeep
