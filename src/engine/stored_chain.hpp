#pragma once

#include <map>

#include "store/store.hpp"

namespace chainkeep {

/// The hash of each stored block in `range`, whether it is only loaded, only derived, or both.
std::map<Position, Hash> stored_hashes(Store& store, const LoaderInfo& loader, Range range);

}  // namespace chainkeep
