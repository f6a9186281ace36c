#include "api/http/cors.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "codec/text.hpp"

namespace chainkeep::api {
namespace {

bool is_made_of(std::string_view text, std::string_view letters) {
    return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

bool is_name(std::string_view text) {
    return is_made_of(text, "abcdefghijklmnopqrstuvwxyz0123456789-._");
}

bool is_host(std::string_view text) {
    if (!text.starts_with('[') || !text.ends_with(']')) return is_name(text);
    return is_made_of(text.substr(1, text.size() - 2), "0123456789abcdef:");
}

bool is_port(std::string_view text) {
    uint16_t port = 0;
    std::from_chars(text.begin(), text.end(), port);
    return port > 0 && std::to_string(port) == text;
}

}  // namespace

std::string parse_origin(std::string_view text) {
    std::string origin = to_lower(trim(text));
    if (origin == "*") return origin;
    if (origin.ends_with('/')) origin.pop_back();
    const std::string_view scheme = std::string_view(origin).substr(0, origin.find("://"));
    const std::string_view rest = std::string_view(origin).substr(std::min(origin.size(), scheme.size() + 3));
    const std::string_view host = rest.substr(0, rest.ends_with(']') ? rest.size() : rest.rfind(':'));
    const std::string_view port = rest.substr(host.size());
    if (!is_name(scheme) || !is_host(host) || !(port.empty() || is_port(port.substr(1))))
        throw UsageError("an origin is a scheme, a host and perhaps a port, such as http://localhost:3000, or *");
    // A browser leaves out the scheme's own port.
    const bool is_default = (scheme == "http" && port == ":80") || (scheme == "https" && port == ":443");
    return fmt::format("{}://{}{}", scheme, host, is_default ? "" : port);
}

bool Cors::allows(std::string_view origin) const {
    return !origin.empty() && (std::ranges::contains(origins, origin) || std::ranges::contains(origins, "*"));
}

std::map<std::string, std::string> Cors::headers_for(const std::string& origin) const {
    if (origins.empty()) return {};
    if (!allows(origin)) return {{"Vary", "Origin"}};
    return {{"Vary", "Origin"},
            {"Access-Control-Allow-Origin", std::ranges::contains(origins, origin) ? origin : "*"},
            {"Access-Control-Expose-Headers",
             "X-Finalized, X-Range, X-Gaps, X-Narrowed, X-Next-Cursor, X-Resume-Cursor, Retry-After"}};
}

std::map<std::string, std::string> Cors::preflight_headers() {
    return {{"Access-Control-Allow-Methods", "GET, HEAD"},
            {"Access-Control-Allow-Headers", "Authorization, Accept, Cache-Control, Last-Event-ID"},
            {"Access-Control-Max-Age", "600"}};
}

}  // namespace chainkeep::api
