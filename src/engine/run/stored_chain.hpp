#pragma once

#include <map>

#include "consensus/dataset.hpp"
#include "store/store.hpp"

namespace chainkeep {

/// The hash of each stored block in `range`, whether it is only loaded, only derived, or both.
std::map<Position, Hash> stored_hashes(Store& store, const LoaderInfo& loader, Range range);

/// The completed spans that overlap `range`, whole.
RangeSet completed(Store& store, std::string_view loader, Stage stage, Range range);

/// The stored beacon blocks of `range`, from their tables or else from their replies.
/// Each block also tells which of the tables in `operations` it has rows in.
std::vector<consensus::BlockFacts> stored_blocks(Store& store, const consensus::ChainSpec& spec, Range range,
                                                 std::span<const std::string_view> operations);

}  // namespace chainkeep
