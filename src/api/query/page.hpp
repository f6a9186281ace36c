#pragma once

#include "api/http/parameters.hpp"
#include "api/query/cursor.hpp"
#include "table/rows.hpp"

namespace chainkeep::api {

struct Page {
    Rows rows;
    /// The positions that it speaks for.
    Range range;
    RangeSet gaps;
    /// What the store has only for some validators.
    RangeSet narrowed;
    bool finalized = false;
    std::optional<Cursor> next;
    /// Every ascending page of a loader's table has one.
    std::optional<Cursor> resume;

    JsonObject to_json() const;
    /// In Arrow and CSV, all but the rows is in headers.
    Response to_response(Format format) const;
};

}  // namespace chainkeep::api
