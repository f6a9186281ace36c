#pragma once

#include "store/clickhouse/ledger.hpp"
#include "store/clickhouse/spool.hpp"

namespace chainkeep::clickhouse {

using Spools = std::map<const Table*, Spool>;

/// Replaces rows in several tables at once. New rows go in under an attempt that the views hide; then one entry of the
/// ledger shows them, hides the old ones, and changes the state tables. Hidden rows are deleted later.
class Attempts {
  public:
    Attempts(Client& client, const Schema& schema, Ledger& ledger)
        : client_(client), schema_(schema), ledger_(ledger) {}

    struct Replacement {
        Range range;
        Tables tables;
        /// Its raw rows get an attempt of their own, as they outlive the derived ones.
        const LoaderInfo* loader = nullptr;
        /// Where the new rows are.
        Range written;
    };

    /// `record` adds the state tables' part to the entry, or throws.
    void replace(const Replacement& replacement, Spools& spools, const std::function<void(Entry&)>& record);

    /// Deletes from `tables`, which must be all of the layer's, the rows that will never be shown.
    void sweep(const Tables& tables);
    /// So much has been superseded that readers would notice.
    bool needs_sweep() const { return needs_sweep_; }

  private:
    /// Gives the first of two attempts.
    uint64_t open(Range range);
    bool close(uint64_t attempt, const Replacement& replacement, const std::function<void(Entry&)>& record);
    std::vector<Mark> shown_in(const Replacement& replacement, const Head& head) const;

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    std::atomic<bool> needs_sweep_ = false;
    std::mutex sweeping_;
};

}  // namespace chainkeep::clickhouse
