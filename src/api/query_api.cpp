#include "api/query_api.hpp"

#include <fmt/ranges.h>

#include "api/routes/openapi.hpp"
#include "api/routes/status_page.hpp"
#include "api/routes/watch_route.hpp"
#include "codec/hash.hpp"
#include "codec/text.hpp"
#include "net/url.hpp"

namespace chainkeep::api {
namespace {

std::vector<std::string_view> segments_of(std::string_view path) {
    if (path.ends_with('/')) path.remove_suffix(1);
    return path | std::views::split('/') | std::views::transform([](auto part) { return std::string_view(part); }) |
           std::ranges::to<std::vector>();
}

std::optional<Arguments> match_path(const Route& route, std::string_view path) {
    Arguments arguments;
    const auto fits = [&](std::string_view pattern, std::string_view given) {
        if (pattern.starts_with('{')) arguments.values.emplace(pattern.substr(1, pattern.size() - 2), given);
        return pattern.starts_with('{') || pattern == given;
    };
    return std::ranges::equal(segments_of(route.path), segments_of(path), fits) ? std::optional(arguments)
                                                                                : std::nullopt;
}

Refusal no_such_parameter(const Route& route, std::string_view name) {
    return {400,
            "bad_request",
            "there is no parameter '{}' here; there are{}{}",
            excerpt(name),
            route.parameters.empty() ? " none" : ": ",
            fmt::join(route.parameters | std::views::transform(&Parameter::name), ", ")};
}

/// Without the port, or an IPv6 address's brackets.
std::string_view name_in(std::string_view host) {
    return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

}  // namespace

std::pair<const Route*, Arguments> dispatch(const Routes& routes, const Request& request) {
    for (const Route& route : routes) {
        auto arguments = match_path(route, request.path);
        if (!arguments) continue;
        for (const auto& [name, value] : request.query) {
            const bool is_declared = std::ranges::contains(route.parameters, name, &Parameter::name);
            // One that is mistyped would else widen the answer without a word.
            if (!is_declared && !route.takes_filters) throw no_such_parameter(route, name);
            if (!(is_declared ? arguments->values : arguments->filters).emplace(name, value).second)
                throw Refusal(400, "bad_request", "{} is given twice", excerpt(name));
        }
        arguments->accepted = preferred_format(request.accept);
        arguments->last_event_id = request.last_event_id;
        return {&route, std::move(*arguments)};
    }
    throw Refusal(404, "no_such_route", "there is no route {}; /v1/openapi.json lists them", excerpt(request.path));
}

QueryApi::QueryApi(StoreReader& consensus, StoreReader& execution, Access access, double stall_seconds,
                   const StoreFlags& flags)
    : consensus_(consensus),
      execution_(execution),
      access_(std::move(access)),
      monitor_{{&consensus, &execution}, stall_seconds} {
    const Readers readers{&consensus_, &execution_};
    for (const Routes& group :
         {store_routes(readers, flags), table_routes(readers), execution_routes(execution_, consensus_),
          slot_routes(consensus_), validator_routes(consensus_)})
        routes_.append_range(group);
    routes_.push_back(watch_route(*monitor_.watch));
}

Response QueryApi::openapi() {
    // Without the store it would lack the event tables, and a client made from it would too.
    return {.body = openapi_of(routes_, execution_.catalogue().get())};
}

/// Any web page can point a name of its own at 127.0.0.1, and would then be let read the replies.
void QueryApi::check_host(const Request& request) const {
    if (access_.is_public || !access_.token.empty() || request.host.empty() || is_loopback(name_in(request.host)))
        return;
    throw Refusal(403, "forbidden_host", "without --token or --public, only localhost is served");
}

void QueryApi::check_token(const Request& request) const {
    if (access_.token.empty()) return;
    constexpr std::string_view scheme = "bearer ";
    const std::string_view header = request.authorization;
    // Hashes are compared, so that the time taken tells nothing of the token.
    if (to_lower(header).starts_with(scheme) &&
        sha256(as_bytes(trim(header.substr(scheme.size())))) == sha256(as_bytes(access_.token)))
        return;
    throw Refusal(401, "unauthorized", "this server needs its token, as Authorization: Bearer TOKEN");
}

Response QueryApi::answer(const Request& request) {
    check_host(request);
    if (auto file = page_file(request.path)) return std::move(*file);
    if (request.path != "/health" && request.path != "/ready") check_token(request);
    if (auto probe = monitor_.answer(request)) return std::move(*probe);
    Response response;
    const auto work = [&] {
        if (request.path == "/v1/openapi.json") return void(response = openapi());
        const auto [route, arguments] = dispatch(routes_, request);
        response = route->answer(arguments);
    };
    if (!turns_.run(time_limit_seconds, work))
        throw Refusal(504, "timeout", "the server was busy for {} s", time_limit_seconds);
    return response;
}

}  // namespace chainkeep::api
