#include "store/postgres/password_guard.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <ranges>

#include <libpq-fe.h>

#include "base/error.hpp"
#include "net/url.hpp"

namespace chainkeep::postgres {
namespace {

using Options = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

std::map<std::string, std::string> to_map(const Options& options) {
    std::map<std::string, std::string> values;
    for (const PQconninfoOption* one = options.get(); one != nullptr && one->keyword != nullptr; ++one) {
        if (one->val != nullptr && *one->val != '\0') values[one->keyword] = one->val;
    }
    return values;
}

/// With what the environment and a service file add. libpq tells those only of a connection, so this starts one with a
/// value that it refuses after reading them all, and before it opens a socket.
std::map<std::string, std::string> settings_in_effect(const std::string& uri) {
    const std::array<const char*, 3> keys{"dbname", "target_session_attrs", nullptr};
    const std::array<const char*, 3> values{uri.c_str(), "do not connect", nullptr};
    const std::unique_ptr<PGconn, void (*)(PGconn*)> refused(
        PQconnectStartParams(keys.data(), values.data(), /*expand_dbname=*/1), PQfinish);
    return to_map({PQconninfo(refused.get()), PQconninfoFree});
}

/// An empty entry, and one that starts with `/` or `@`, is a Unix socket.
bool are_all_local(std::string_view hosts) {
    return std::ranges::all_of(std::views::split(hosts, ','), [](const auto& entry) {
        const std::string_view host(entry);
        return host.empty() || host.starts_with('/') || host.starts_with('@') || is_loopback(host);
    });
}

}  // namespace

std::map<std::string, std::string> settings_in(const std::string& uri) {
    const Options options(PQconninfoParse(uri.c_str(), nullptr), PQconninfoFree);
    auto values = to_map(options);
    // libpq's own message would quote the URI, and an @ here is the tail of a password.
    if (!options || (values["host"] + values["port"] + values["dbname"]).contains('@'))
        throw UsageError("--store is not a libpq URI; in a password, write @ as %40, / as %2F and % as %25");
    return values;
}

bool guards_password(const std::string& uri) {
    auto in_effect = settings_in_effect(uri);
    // `prefer` is also the default, so it is a choice only where it is seen to be written.
    const char* variable = std::getenv("PGSSLMODE");  // NOLINT(concurrency-mt-unsafe): nothing sets any by now
    const bool is_written = settings_in(uri).contains("sslmode") || (variable != nullptr && *variable != '\0');
    const bool has_sslmode = is_written || (in_effect.contains("sslmode") && in_effect["sslmode"] != "prefer");
    if (has_sslmode || in_effect.contains("require_auth")) return false;
    return !are_all_local(in_effect["host"]) || !are_all_local(in_effect["hostaddr"]);
}

}  // namespace chainkeep::postgres
