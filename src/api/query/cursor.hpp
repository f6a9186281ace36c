#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/table.hpp"

namespace chainkeep::api {

/// Where a page ended, and what the store was like then.
struct Cursor {
    uint64_t last_change = 0;
    /// The position after the last that was finalized.
    Position settled_end = 0;
    bool descending = false;
    /// The line between what was served and what is left; with `after`, that row's position is on both sides.
    Position edge = 0;
    std::vector<std::string> after;

    std::string encode(const Table& table) const;
    /// Throws a Refusal unless `text` could be the cursor of a page of this table in this order.
    static Cursor decode(std::string_view text, const Table& table, bool descending);
};

}  // namespace chainkeep::api
