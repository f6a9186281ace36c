#pragma once

#include "api/query/cursor.hpp"
#include "api/query/listing.hpp"

namespace chainkeep::api {

/// From where on the rows that a client was given are no longer the store's.
struct Outdated {
    /// A reorg has replaced some of them, so they must not be joined with the next page.
    bool by_reorg = false;
    /// The first position at which rows were replaced, removed, or added in a gap.
    std::optional<Position> start;
};

/// By the entries of `changes` since `cursor` was made.
Outdated outdated_behind(const Reading& reading, const Listing& listing, const Cursor& cursor);

/// A cursor to resume from, for a client that has all the rows that it wants before `edge`, and none after.
Cursor cursor_at(const Reading& reading, const Listing& listing, Position origin, Position edge);

}  // namespace chainkeep::api
