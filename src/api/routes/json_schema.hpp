#pragma once

#include "codec/json_writer.hpp"
#include "table/table.hpp"

/// The shapes of replies, as JSON Schema.
namespace chainkeep::api::schema {

using Members = std::vector<std::pair<std::string, JsonObject>>;

JsonObject of_type(std::string_view type);
JsonObject list_of(const JsonObject& item);
JsonObject or_null(const JsonObject& shape);
JsonObject any_of(const std::vector<JsonObject>& shapes);
/// With all of `members`, and no others.
JsonObject object_of(const Members& members);
JsonObject range();

Members columns_of(const Table& table);
/// A reference to the row of a table, among the document's components.
JsonObject row_of(Layer layer, const Table& table);

JsonObject single_of(const JsonObject& data);
JsonObject page_of(const JsonObject& row);

}  // namespace chainkeep::api::schema
