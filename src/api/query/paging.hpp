#pragma once

#include "api/http/parameters.hpp"
#include "api/query/layer_reader.hpp"

namespace chainkeep::api {

inline constexpr size_t default_page_rows = 100;
inline constexpr size_t most_page_rows = 10'000;
/// Each holds a whole reply of a node.
inline constexpr size_t most_raw_rows = 20;
/// A page looks through no more slots or blocks than this, so it may be short, or empty, and still have a next.
inline constexpr uint64_t most_page_positions = 100'000;

/// The rows that a route lists.
struct Listing {
    const Table& table;
    /// Null for a table that no loader fills.
    const LoaderInfo* loader = nullptr;
    std::vector<Match> matches;
    /// If they are one validator's, what was stored for others alone is a gap.
    std::optional<uint64_t> validator;
};

struct Page {
    Rows rows;
    /// The positions that it speaks for.
    Range range;
    RangeSet gaps;
    /// What the store has only for some validators.
    RangeSet narrowed;
    bool finalized = false;
    std::optional<std::string> next_cursor;

    JsonObject to_json() const;
    Response to_arrow() const;
};

/// By the arguments `start`, `end`, `limit`, `order` and `cursor`. Throws a Refusal.
Page page_of(const Reading& reading, const Listing& listing, const Arguments& arguments);

/// The positions at which the store has all the rows of `listing`.
RangeSet indexed_for(const Reading& reading, const Listing& listing);

}  // namespace chainkeep::api
