#include "cli/servers.hpp"

#include "cli/output/finding_output.hpp"
#include "net/url.hpp"

namespace chainkeep::cli {
namespace {

constexpr uint16_t default_metrics_port = 9090;

/// A client is told of a database that is down, where a worker would wait for it.
StoreOptions impatient(StoreOptions options) {
    options.retry_seconds = options.first_contact_seconds = 0.2;
    return options;
}

api::Access access_of(const Options& options) {
    if (!is_loopback(options.listen.host) && options.token.empty() && !options.is_public)
        throw UsageError("--listen names an address that others can reach; set API_TOKEN or --token, or say --public");
    if (std::ranges::contains(options.cors.origins, "*") && options.token.empty() && !options.is_public)
        throw UsageError("--cors '*' lets any web page read the API; name the origin, set --token, or say --public");
    return {options.token, options.is_public};
}

}  // namespace

MetricsServer::MetricsServer(const Options& options, Metrics by_default, const std::stop_token& stop) {
    if (!options.metrics.value_or(by_default == Metrics::on || options.metrics_port)) return;
    stores_.emplace(impatient(options.store_options(stop)));
    const api::MonitorRoutes routes{{stores_->consensus.get(), stores_->execution.get()},
                                    static_cast<double>(options.stall_seconds)};
    try {
        server_.emplace(api::ListenAddress{options.metrics_host, options.metrics_port.value_or(default_metrics_port)},
                        [routes](const api::Request& request) {
                            if (auto response = routes.answer(request)) return std::move(*response);
                            throw api::Refusal(404, "no_such_route", "there are /metrics, /health and /ready");
                        });
        log::info("metrics are at {}/metrics", server_->url());
    } catch (const Error& error) {
        // Workloads that share a machine and a `.env` share the port, and their work matters more.
        log::warning("{} Going on without metrics; METRICS_PORT sets another", error.what());
    }
}

ApiServer::ApiServer(const Options& options, const std::stop_token& stop)
    : stores_(impatient(options.store_options(stop))),
      api_(*stores_.consensus, *stores_.execution, access_of(options), options.stall_seconds,
           store_flags_for_anywhere(options)),
      server_(options.listen, std::bind_front(&api::QueryApi::answer, &api_), options.cors) {
    log::info("serving at {}", server_.url());
}

}  // namespace chainkeep::cli
