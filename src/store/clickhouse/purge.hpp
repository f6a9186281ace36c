#pragma once

#include "store/clickhouse/ledger.hpp"

namespace chainkeep::clickhouse {

/// Frees the room of what cutoffs hide, for a sweep. Each call is one try, and is safe to repeat.
class Purge {
  public:
    Purge(Client& client, const Schema& schema, Ledger& ledger, Replicas& replicas)
        : client_(client), schema_(schema), ledger_(ledger), replicas_(replicas) {}

    /// Drops, unread, the parts of `table` that have only hidden rows. A part never changes, so unlike the drop of a
    /// partition this can take no rows that another writer adds meanwhile.
    void drop_parts(const Table& table, const Cutoff& cutoff) const;
    /// A deletion only masks rows. This has the server rewrite the months in which many are masked.
    void compact(const Table& table) const;
    /// Makes the ledger's chunk rows what the cutoffs show them to be.
    void settle_chunk_rows(std::span<const Cutoff> cutoffs) const;

  private:
    /// Nothing if the user may not read `system.parts`.
    std::vector<std::vector<std::string>> ask_of_parts(const Table& table, std::string_view columns,
                                                       std::string_view clauses) const;

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    Replicas& replicas_;
};

}  // namespace chainkeep::clickhouse
