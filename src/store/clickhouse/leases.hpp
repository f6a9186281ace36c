#pragma once

#include <mutex>

#include "store/clickhouse/schema.hpp"
#include "store/lease.hpp"

namespace chainkeep::clickhouse {

/// This process's leases: rows of a log, which count while the last is fresh by the server's clock. Of two that are
/// taken at once the earlier wins. Should both seem to, the only cost is work done twice.
class Leases {
  public:
    Leases(Client& client, const Schema& schema);

    std::unique_ptr<Claim> claim(std::string_view loader, Range range);
    std::unique_ptr<Claim> post_notice(std::string_view text);

  private:
    /// Logs the lease, and renews it until it ends.
    std::unique_ptr<Claim> take(uint64_t id, std::string_view loader, Range range);
    void log(const std::string& rows);

    Client& client_;
    const Schema& schema_;
    std::mutex mutex_;
    /// Each lease's row, by its id.
    std::map<uint64_t, std::string> held_;
    Heartbeat heartbeat_;
};

/// The ids and ranges of the leases that overlap `range`, the earliest first.
std::vector<std::pair<uint64_t, Range>> live_leases(Client& client, const Schema& schema, std::string_view loader,
                                                    Range range);

/// Of any loader.
bool has_live_leases(Client& client, const Schema& schema);

std::vector<std::string> live_notices(Client& client, const Schema& schema);

/// Those that ran out unreleased.
RangeSet expired_leases(Client& client, const Schema& schema, std::string_view loader);

}  // namespace chainkeep::clickhouse
