#pragma once

namespace chainkeep::cli {

/// Unless `SSL_CERT_FILE` is set, sets it to the system's certificates: libpq and our HTTP client both go by it, and
/// the libraries' own default is a file of the toolchain. Call it before there is a second thread.
void trust_system_certificates();

}  // namespace chainkeep::cli
