#pragma once

#include "api/http/parameters.hpp"
#include "api/query/layer_reader.hpp"

namespace chainkeep::api {

/// The rows that a route lists. It lasts no longer than the Reading whose catalogue has its table.
struct Listing {
    const Table& table;
    /// Null for a table that no loader fills.
    const LoaderInfo* loader = nullptr;
    std::vector<Match> matches;
    /// If they are one validator's, what was stored for others alone is a gap.
    std::optional<uint64_t> validator;

    /// The same for the same matches, in whatever order they were given.
    std::string digest() const;
};

/// The table that the argument `table` names, with the filters. Throws a Refusal.
Listing listing_of(const Reading& reading, const Arguments& arguments);

/// The positions at which the store has all the rows of `listing`.
RangeSet indexed_for(const Reading& reading, const Listing& listing);

}  // namespace chainkeep::api
