#pragma once

#include "api/routes/route.hpp"

namespace chainkeep::api {

/// An OpenAPI 3.1 document.
/// `execution` is the store's catalogue, whose event tables get paths of their own. It may be null.
std::string openapi_of(const Routes& routes, const Catalogue* execution);

}  // namespace chainkeep::api
