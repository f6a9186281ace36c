#pragma once

#include <map>
#include <string>
#include <vector>

namespace chainkeep::api {

/// `*`, or an origin in the form that a browser sends. Throws UsageError.
std::string parse_origin(std::string_view text);

/// Which web pages a browser may let read the replies.
struct Cors {
    /// From `parse_origin`.
    std::vector<std::string> origins;

    bool allows(std::string_view origin) const;
    /// Those of any reply to a request from `origin`, which may be empty.
    std::map<std::string, std::string> headers_for(const std::string& origin) const;
    /// Those that the reply to a preflight has too.
    static std::map<std::string, std::string> preflight_headers();
};

}  // namespace chainkeep::api
