#include "cli/settings/sheet.hpp"

#include <algorithm>

#include "codec/text.hpp"

namespace chainkeep::cli {

std::vector<SheetRow> read_sheet(std::string_view text, char separator) {
    std::vector<SheetRow> rows{{1, {""}}};
    bool is_quoted = false;
    size_t line = 1;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text.substr(at).starts_with("\r\n")) continue;
        const char letter = text[at];
        const bool ends_line = letter == '\n' || letter == '\r';
        line += ends_line ? 1 : 0;
        std::string& cell = rows.back().cells.back();
        if (is_quoted && text.substr(at).starts_with(R"("")")) {
            cell += text[++at];
        } else if (letter == '"' && (is_quoted || trim(cell).empty())) {
            is_quoted = !is_quoted;
        } else if (is_quoted || (letter != separator && !ends_line)) {
            cell += letter;
        } else if (ends_line) {
            rows.push_back({line, {""}});
        } else {
            rows.back().cells.emplace_back();
        }
    }
    rows.back().is_cut = is_quoted;
    for (SheetRow& row : rows) {
        for (std::string& cell : row.cells) cell = trim(cell);
    }
    std::erase_if(rows, [](const SheetRow& row) { return std::ranges::all_of(row.cells, &std::string::empty); });
    return rows;
}

}  // namespace chainkeep::cli
