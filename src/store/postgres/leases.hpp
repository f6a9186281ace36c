#pragma once

#include <set>

#include "store/lease.hpp"
#include "store/postgres/schema.hpp"

namespace chainkeep::postgres {

/// This process's leases, which run by the server's clock.
class Leases {
  public:
    Leases(Pool& pool, const Schema& schema);

    std::unique_ptr<Claim> claim(std::string_view loader, Range range);
    std::unique_ptr<Claim> post_notice(std::string_view text);

  private:
    std::unique_ptr<Claim> hold(uint64_t id);
    void renew();

    Pool& pool_;
    const Schema& schema_;
    std::mutex mutex_;
    std::set<uint64_t> held_;
    Heartbeat heartbeat_;
};

Claims leased_ranges(Connection& connection, const Schema& schema, std::string_view loader);
std::vector<std::string> live_notices(Connection& connection, const Schema& schema);

}  // namespace chainkeep::postgres
