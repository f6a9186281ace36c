#pragma once

#include <optional>

#include "api/http/http_server.hpp"

namespace chainkeep::api {

/// The files of `page/`, which are built into the program. Nothing for any other path.
std::optional<Response> page_file(std::string_view path);

}  // namespace chainkeep::api
