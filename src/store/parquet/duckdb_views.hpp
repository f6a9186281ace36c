#pragma once

#include <string>

#include "table/table.hpp"

namespace chainkeep {

/// Keeps `<root>/views.sql` at a DuckDB view for each table of either layer. The caller holds the exclusive lock, and
/// `scratch` is the working folder of a layer.
void write_duckdb_views(const std::string& root, const std::string& scratch);

}  // namespace chainkeep
