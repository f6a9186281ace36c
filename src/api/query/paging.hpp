#pragma once

#include "api/query/listing.hpp"
#include "api/query/page.hpp"

namespace chainkeep::api {

inline constexpr size_t default_page_rows = 100;
inline constexpr size_t most_page_rows = 10'000;
/// Each holds a whole reply of a node.
inline constexpr size_t most_raw_rows = 20;
/// A page looks through no more slots or blocks than this, so it may be short, or empty, and still have a next.
inline constexpr uint64_t most_page_positions = 100'000;

struct PageRequest {
    std::optional<Position> start;
    std::optional<Position> end;
    size_t limit = default_page_rows;
    bool descending = false;
    bool only_finalized = false;
    std::optional<Cursor> cursor;
    uint64_t most_positions = most_page_positions;

    /// From the arguments `start`, `end`, `limit`, `order`, `finalized` and `cursor`. Throws a Refusal.
    static PageRequest of(const Listing& listing, const Arguments& arguments);
    /// The same, but the cursor may be of any filters.
    static PageRequest parse(const Listing& listing, const Arguments& arguments);
};

/// Throws a Refusal.
Page page_of(const Reading& reading, const Listing& listing, const PageRequest& request);
Page page_of(const Reading& reading, const Listing& listing, const Arguments& arguments);

}  // namespace chainkeep::api
