#pragma once

#include "export/holdings.hpp"

namespace chainkeep::exporting {

/// Gives `wanted` the positions of its times, from the store alone. The block of a time outside the stored ones is an
/// estimate.
Wanted with_positions(Wanted wanted, const Subject& subject);

}  // namespace chainkeep::exporting
