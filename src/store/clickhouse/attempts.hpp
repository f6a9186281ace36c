#pragma once

#include "store/clickhouse/ledger.hpp"
#include "store/clickhouse/nullable_columns.hpp"
#include "store/clickhouse/spool.hpp"

namespace chainkeep::clickhouse {

using Spools = std::map<const Table*, Spool>;

/// Replaces rows in several tables at once. New rows go in under an attempt that the views hide; then one entry of the
/// ledger shows them, hides the old ones, and changes the state tables. Hidden rows are deleted later.
class Attempts {
  public:
    Attempts(Client& client, const Schema& schema, Ledger& ledger, Replicas& replicas)
        : client_(client), schema_(schema), ledger_(ledger), replicas_(replicas), nullable_(client, schema, replicas) {}

    struct Replacement {
        Range range;
        Tables tables;
        /// Its raw rows get an attempt of their own, as they outlive the derived ones.
        const LoaderInfo* loader = nullptr;
        /// Where the new rows are.
        Range written;
        /// False if `record` makes sure that the range has no rows yet.
        bool may_have_rows = true;
    };

    /// `record` adds the state tables' part to the entry, or throws.
    void replace(const Replacement& replacement, Spools& spools, const std::function<void(Entry&)>& record);

    /// How many marks of superseded rows the last commit left.
    size_t superseded() const { return superseded_; }

  private:
    /// Gives the first of two attempts.
    uint64_t open(Range range);
    bool close(uint64_t attempt, const Replacement& replacement, const std::function<void(Entry&)>& record);
    std::vector<Mark> shown_in(const Replacement& replacement, const Head& head) const;

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    Replicas& replicas_;
    NullableColumns nullable_;
    std::atomic<size_t> superseded_ = 0;
};

}  // namespace chainkeep::clickhouse
