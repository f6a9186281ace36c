#include <algorithm>
#include <ranges>

#include "execution/abi/columns.hpp"

namespace chainkeep::execution::abi {
namespace {

/// A word is listed once, under the first database that reserves it.
constexpr std::string_view reserved =
    // PostgreSQL's reserved words, with those that may name only a function or a type.
    "all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation "
    "column concurrently constraint create cross current_catalog current_date current_role current_schema "
    "current_time current_timestamp current_user default deferrable desc distinct do else end except false fetch for "
    "foreign freeze from full grant group having ilike in initially inner intersect into is isnull join lateral "
    "leading left like limit localtime localtimestamp natural not notnull null offset on only or order outer overlaps "
    "placing primary references returning right select session_user similar some symmetric system_user table "
    "tablesample then to trailing true union unique user using variadic verbose when where window with "
    // Its system columns, whose names it refuses even in quotes.
    "cmax cmin ctid tableoid xmax xmin "
    // DuckDB.
    "anti asof at by columns describe generated glob lambda map pivot pivot_longer pivot_wider positional qualify "
    "semi show struct summarize try_cast unpack unpivot "
    // ClickHouse, in a SELECT or a CREATE TABLE.
    "cube index inf infinity nan projection rollup top";

}  // namespace

bool is_reserved_in_sql(std::string_view word) {
    return std::ranges::any_of(std::views::split(reserved, ' '),
                               [&](auto one) { return std::string_view(one) == word; });
}

}  // namespace chainkeep::execution::abi
