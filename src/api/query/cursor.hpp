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

    /// The digest of its listing. A cursor of version 0.1 has none, nor any of the members below.
    std::string listing;
    /// It is a `resume_cursor`, which any change to what was served stops. Only a reorg stops a `next_cursor`.
    bool resumes = false;
    /// The first position that the client wants.
    Position origin = 0;
    /// When the entry `last_change` was logged, which tells one store from another that was made in its place.
    uint64_t changed_at = 0;
    /// Where a change was seen that has not stopped the walk.
    std::optional<Position> outdated_from;

    Range served() const { return descending ? above() : below(); }
    Range left() const { return descending ? below() : above(); }
    Range below() const { return {0, edge + (after.empty() ? 0 : 1)}; }
    Range above() const { return {edge, no_end}; }

    std::string encode(const Table& table) const;
    /// Throws a Refusal unless `text` could be the cursor of a page of this table in this order.
    static Cursor decode(std::string_view text, const Table& table, bool descending);
};

}  // namespace chainkeep::api
