#pragma once

#include "api/http/http_server.hpp"
#include "staking/watch.hpp"
#include "store/reader.hpp"

namespace chainkeep::api {

/// `/metrics`, `/health` and `/ready`.
struct MonitorRoutes {
    /// In the order of `layers`. They should fail at once, and not wait for a database to come back.
    std::vector<StoreReader*> stores;
    double stall_seconds;
    std::shared_ptr<staking::ValidatorWatch> watch = std::make_shared<staking::ValidatorWatch>(*stores.front());

    /// Nothing for any other path.
    std::optional<Response> answer(const Request& request) const;
};

}  // namespace chainkeep::api
