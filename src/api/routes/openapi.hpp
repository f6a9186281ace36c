#pragma once

#include "api/routes/route.hpp"

namespace chainkeep::api {

/// An OpenAPI 3.1 document.
std::string openapi_of(const Routes& routes);

}  // namespace chainkeep::api
