#pragma once

#include "api/http/turns.hpp"
#include "api/routes/monitor_routes.hpp"
#include "api/routes/route.hpp"

namespace chainkeep::api {

/// Who is answered.
struct Access {
    /// Empty for none.
    std::string token;
    /// Any name of the host may be used, without a token too.
    bool is_public = false;
};

/// Everything that `serve` answers: the routes under `/v1`, their description, the page and the probes.
class QueryApi {
  public:
    QueryApi(StoreReader& consensus, StoreReader& execution, Access access, double stall_seconds,
             const StoreFlags& flags);

    Response answer(const Request& request);

  private:
    Response openapi();
    void check_host(const Request& request) const;
    void check_token(const Request& request) const;

    LayerReader consensus_;
    LayerReader execution_;
    Access access_;
    MonitorRoutes monitor_;
    Routes routes_;
    /// Bounds the memory, the open files and the sessions of a database that requests take.
    Turns turns_{12};
};

/// The route for a request, and its arguments. Throws a Refusal.
std::pair<const Route*, Arguments> dispatch(const Routes& routes, const Request& request);

}  // namespace chainkeep::api
