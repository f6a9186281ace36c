#include "cli/settings/trust_store.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <unistd.h>

namespace chainkeep::cli {

void trust_system_certificates() {
    static constexpr std::array bundles{
        "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Alpine, Arch
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat
        "/etc/ssl/ca-bundle.pem",                             // SUSE
        "/etc/ssl/cert.pem",
    };
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
    if (const char* given = std::getenv("SSL_CERT_FILE"); given != nullptr && *given != '\0') return;
    const auto* found = std::ranges::find_if(bundles, [](const char* path) { return access(path, R_OK) == 0; });
    if (found != bundles.end()) setenv("SSL_CERT_FILE", *found, 1);
    // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace chainkeep::cli
