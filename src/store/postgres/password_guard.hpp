#pragma once

#include <map>
#include <string>

namespace chainkeep::postgres {

/// libpq's settings that `uri` itself gives, by keyword. Throws UsageError if libpq cannot read it.
std::map<std::string, std::string> settings_in(const std::string& uri);

/// Whether a server that asks for the password in clear must be refused. By default libpq verifies no server, so
/// whoever is on the way could ask. It is so beyond loopback, unless the user has chosen `sslmode` or `require_auth`.
bool guards_password(const std::string& uri);

}  // namespace chainkeep::postgres
