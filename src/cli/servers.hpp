#pragma once

#include "api/query_api.hpp"
#include "cli/stores.hpp"

namespace chainkeep::cli {

enum class Metrics : uint8_t { off, on };

/// Serves `/metrics`, `/health` and `/ready` for as long as it lives, if the settings or else `by_default` say so.
class MetricsServer {
  public:
    MetricsServer(const Options& options, Metrics by_default, const std::stop_token& stop);

  private:
    std::optional<Stores> stores_;
    std::optional<api::HttpServer> server_;
};

/// Serves the API and the page for as long as it lives. Throws UsageError if it would be open to others unawares.
class ApiServer {
  public:
    ApiServer(const Options& options, const std::stop_token& stop);

  private:
    Stores stores_;
    api::QueryApi api_;
    api::HttpServer server_;
};

}  // namespace chainkeep::cli
