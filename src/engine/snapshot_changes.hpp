#pragma once

#include "engine/filters.hpp"

namespace chainkeep {

/// Brings `validator_changes` up to date with the stored snapshots before `end`. A snapshot's changes are due again
/// when another has been stored between it and the one that it was compared with, or either has more validators.
void derive_validator_changes(Store& store, const consensus::ChainSpec& spec, Filters& filters, Position end,
                              const std::stop_token& stop);

}  // namespace chainkeep
