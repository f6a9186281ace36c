#pragma once

#include "api/http/parameters.hpp"
#include "store/search.hpp"

/// Filters on a table's indexed columns. `where.COLUMN` always names one, and so does `COLUMN` alone unless a parameter
/// has that name.
namespace chainkeep::api {

/// The shortest name of the filter on `column`.
std::string filter_name(std::string_view column);
/// Those of all of the table's, with commas.
std::string filter_names(const Table& table);

/// Throws a Refusal for a filter that the table has not, or a value that its column cannot hold.
std::vector<Match> matches_of(const Table& table, const Arguments& arguments);

}  // namespace chainkeep::api
