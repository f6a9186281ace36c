#pragma once

#include "engine/plan.hpp"
#include "node/source.hpp"

namespace chainkeep {

/// One loader, between its nodes and its store.
struct Pipeline {
    const Loader& loader;
    Store& store;
    /// Null when there is no node.
    Source* source;
    Scope scope;
    uint64_t chunk_size;

    Goal goal(bool retry_unavailable) const { return {&loader.info(), scope, source != nullptr, retry_unavailable}; }
    /// As in `slots 100 to 199`.
    std::string describe(Range range) const;

    /// Does one job, and heals what it can on the way. Throws GaveUp once the failure is recorded, and StaleBasis if
    /// the job is to be planned again.
    void run(const Job& job, const std::stop_token& stop) const;

  private:
    void derive(const Job& job, const std::stop_token& stop) const;
    void fetch(Job job, const std::stop_token& stop) const;
    Job refetch(Scope wanted, Range range) const;
};

}  // namespace chainkeep
