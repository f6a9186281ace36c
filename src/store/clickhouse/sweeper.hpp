#pragma once

#include "store/clickhouse/ledger.hpp"

namespace chainkeep::clickhouse {

/// Deletes the rows that the views will never show again, and then the marks that hide them.
///
/// A query reads the ledger once, and may read a table much later. So replaced rows stay while a query that is older
/// than their mark may be running. One that has been overlooked fails in the view, and does not miss them.
class Sweeper {
  public:
    Sweeper(Client& client, const Schema& schema, Ledger& ledger, Replicas& replicas)
        : client_(client), schema_(schema), ledger_(ledger), replicas_(replicas) {}

    void sweep();
    /// Whether so many marks have gathered since the last sweep that readers would notice.
    bool is_due(size_t superseded) const;

  private:
    std::vector<Mark> marks_to_sweep(const Head& head);
    /// No running query began before this time of the server's clock.
    uint64_t oldest_query_start(const Head& head);
    void delete_rows(const Table& table, std::span<const Mark> marks);

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    Replicas& replicas_;
    std::mutex sweeping_;
    std::atomic<size_t> left_by_last_sweep_ = 0;
    double postponed_until_ = 0;
};

}  // namespace chainkeep::clickhouse
