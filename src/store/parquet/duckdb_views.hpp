#pragma once

#include <string>

#include "table/table.hpp"

namespace chainkeep {

/// A DuckDB view for each table of either layer of the store at `root`, once that is at `absolute_root`.
std::string duckdb_views(const std::string& root, const std::string& absolute_root);

/// Keeps those in `<root>/views.sql`. The caller holds the lock, and
/// `scratch` is the working folder of a layer.
void write_duckdb_views(const std::string& root, const std::string& scratch);

}  // namespace chainkeep
