#pragma once

#include "codec/json_writer.hpp"
#include "table/rows.hpp"

namespace chainkeep::api {

/// Whether a column's integers are strings. Only positions, indexes and counts are sure to stay below 2^53.
bool is_quoted_integer(const Column& column);

JsonText cell_json(const Column& column, const Cells& cells, size_t row);
JsonObject row_json(const Rows& rows, size_t row);
std::vector<JsonObject> rows_json(const Rows& rows);

}  // namespace chainkeep::api
