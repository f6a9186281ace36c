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

    /// Rows that are to be hidden.
    struct Removal {
        Tables tables;
        Range range;
        /// False if the state tables make sure that the range has no rows yet.
        bool may_have_rows = true;
    };
    /// Adds the state tables' part to the entry, or throws. It gives what the new rows take the place of.
    using Record = std::function<std::vector<Removal>(Entry&)>;

    /// The new rows are within `written`. The raw ones of `loader` get an attempt of their own, as they outlive the
    /// derived ones.
    void replace(const LoaderInfo* loader, Range written, Spools& spools, const Record& record);

    /// The same with no new rows. `record` gives nothing if the entry would change nothing.
    void remove(const std::function<std::optional<std::vector<Removal>>(Entry&)>& record);

    /// How many marks of superseded rows the last commit left.
    size_t superseded() const { return superseded_; }

  private:
    /// Gives the first of two attempts.
    uint64_t open(Range range);
    /// False if a cutoff has overtaken the attempt. Throws Retryable if it has run out of time.
    bool close(uint64_t attempt, const Record& record);
    void supersede(const std::vector<Removal>& removals, Head& head);
    std::vector<Mark> shown_in(const Removal& removal, const Head& head) const;

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    Replicas& replicas_;
    NullableColumns nullable_;
    std::atomic<size_t> superseded_ = 0;
};

}  // namespace chainkeep::clickhouse
