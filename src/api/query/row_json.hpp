#pragma once

#include "codec/json_writer.hpp"
#include "table/rows.hpp"

namespace chainkeep::api {

/// Whether a contract's author has named the column, so that its name tells nothing of its values.
bool is_event_argument(const Table& table, const Column& column);

/// Whether a column's integers are strings. Only positions, indexes and counts are sure to stay below 2^53.
bool is_quoted_integer(const Table& table, const Column& column);

JsonText cell_json(const Table& table, const Column& column, const Cells& cells, size_t row);
JsonObject row_json(const Rows& rows, size_t row);
std::vector<JsonObject> rows_json(const Rows& rows);

}  // namespace chainkeep::api
