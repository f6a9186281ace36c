#pragma once

#include <string>
#include <vector>

namespace chainkeep::cli {

struct SheetRow {
    /// The line that it begins on, from 1.
    size_t line = 0;
    /// Without white space at either end.
    std::vector<std::string> cells;
    /// Its last cell opens a quote that the text never closes.
    bool is_cut = false;
};

/// The rows of CSV as spreadsheets save it, but for those whose cells are all empty.
std::vector<SheetRow> read_sheet(std::string_view text, char separator);

}  // namespace chainkeep::cli
