#pragma once

#include <string>
#include <vector>

#include "table/rows.hpp"

namespace chainkeep {

/// A row matches if any of `columns` has any of `values`. Numbers are in decimal.
struct Match {
    std::vector<std::string> columns;
    std::vector<std::string> values;
};

/// Which rows of a table to find, in the order of its key.
struct Search {
    /// For the first column, of a table that has ranges.
    Range range = all_positions;
    /// All must hold.
    std::vector<Match> matches;
    /// If given, a key: only the rows that come after it in this search's order.
    std::vector<std::string> after;
    bool descending = false;
    size_t limit = no_end;
    /// It fails if it takes longer. 0 is no limit.
    double seconds = 0;
};

struct Found {
    /// They stop short of the search's limit once they are this large.
    static constexpr size_t most_bytes = 16 << 20;

    Rows rows;
    /// More rows match.
    bool has_more = false;
};

/// The rows in Arrow's IPC stream format.
std::string to_arrow_stream(const Rows& rows);

}  // namespace chainkeep
