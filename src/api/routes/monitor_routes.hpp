#pragma once

#include "api/http/http_server.hpp"
#include "store/reader.hpp"

namespace chainkeep::api {

/// `/metrics`, `/health` and `/ready`.
struct MonitorRoutes {
    /// They should fail at once, and not wait for a database to come back.
    std::vector<StoreReader*> stores;
    double stall_seconds;

    /// Nothing for any other path.
    std::optional<Response> answer(const Request& request) const;
};

}  // namespace chainkeep::api
