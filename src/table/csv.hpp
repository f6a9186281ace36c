#pragma once

#include "table/rows.hpp"

/// Rows as CSV by RFC 4180. NULL is an empty field, a text is always in quotes, and a list is JSON.
namespace chainkeep {

std::string csv_header(const Table& table);

/// A text that a spreadsheet would run as a formula gets a `'` before it. So does one that begins with `'`, so that a
/// reader can undo this by dropping the first.
void append_csv(const Rows& rows, std::string& out);
/// One text in that form.
void append_csv_text(std::string_view text, std::string& out);

}  // namespace chainkeep
