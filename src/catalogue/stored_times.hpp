#pragma once

#include "store/reader.hpp"
#include "table/catalogue.hpp"

namespace chainkeep {

/// With no node: a position before which all stored blocks are older than `time`, and from which none is. Throws if
/// the store has no derived blocks to go by.
Position first_stored_from(StoreReader& store, const Catalogue& catalogue, Timestamp time);

}  // namespace chainkeep
