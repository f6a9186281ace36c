#pragma once

#include "store/clickhouse/progress_table.hpp"
#include "store/clickhouse/purge.hpp"

namespace chainkeep::clickhouse {

/// Deletes the rows that the views will never show again, and then the marks and cutoffs that hide them.
///
/// A query reads the ledger once, and may read a table much later. So replaced rows stay while a query that is older
/// than their mark may be running. One that has been overlooked fails in the view, and does not miss them.
class Sweeper {
  public:
    Sweeper(Client& client, const Schema& schema, Ledger& ledger, Replicas& replicas, const ProgressTable& progress)
        : client_(client),
          schema_(schema),
          ledger_(ledger),
          replicas_(replicas),
          progress_(progress),
          purge_(client, schema, ledger, replicas) {}

    void sweep();
    /// Whether so many marks have gathered since the last sweep that readers would notice.
    bool is_due(size_t superseded) const;

  private:
    /// What was hidden by this time of the server's clock may go.
    uint64_t sweepable_until(const Head& head);
    /// No running query began before this time of the server's clock.
    uint64_t oldest_query_start(const Head& head);
    void delete_rows(const Table& table, std::span<const Mark> marks);
    /// Whether any of `rows` are there. If so, queries from before the entry `hidden_by` fail from now on.
    bool begin_deletion(const Table& table, const std::string& rows, uint64_t hidden_by);
    void delete_rows(const Table& table, const Cutoff& cutoff);
    void delete_all(std::span<const Mark> marks, std::span<const Cutoff> cutoffs);

    Client& client_;
    const Schema& schema_;
    Ledger& ledger_;
    Replicas& replicas_;
    const ProgressTable& progress_;
    Purge purge_;
    std::mutex sweeping_;
    std::atomic<size_t> left_by_last_sweep_ = 0;
    double postponed_until_ = 0;
};

}  // namespace chainkeep::clickhouse
