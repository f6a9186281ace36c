#pragma once

#include <mutex>

#include "store/clickhouse/client.hpp"

namespace chainkeep::clickhouse {

/// What it takes to read a layer's latest rows where several servers hold them.
class Replicas {
  public:
    /// `database` holds the ledger, whose engine tells how all of its tables are kept.
    Replicas(Client& client, std::string database) : client_(client), database_(std::move(database)) {}

    /// Whether the tables are replicated, or shared as in ClickHouse Cloud. The ledger must exist.
    bool exist();
    /// Returns once this server has every part of `table` that was inserted before the call.
    /// `select_sequential_consistency` does that for shared tables, but for replicated ones it covers only quorum
    /// inserts.
    void catch_up(std::string_view table);

  private:
    std::string engine();

    Client& client_;
    std::string database_;
    std::mutex mutex_;
    std::string engine_;
};

}  // namespace chainkeep::clickhouse
