#pragma once

#include "engine/repair/maintenance.hpp"

namespace chainkeep {

/// What was found of one loader.
struct LoaderVerdict {
    const LoaderInfo* loader = nullptr;
    /// Hashed afresh, and equal to what deriving it again gives.
    RangeSet sound;
    /// There are no replies to go by.
    RangeSet without_raw;
    /// What it is derived from, or checked against, is damaged.
    RangeSet postponed;
    std::vector<Finding> findings;
};

/// Hashes the raw rows again, checks every link, and compares the tables with what those rows give. It needs no node,
/// and writes nothing.
std::vector<LoaderVerdict> verify(Indexer& indexer, const Target& target, const std::stop_token& stop);

/// The sound blocks that end in `root`; nothing if it is the hash of none of them.
std::optional<Range> tied_to(TableReader& store, const LoaderVerdict& blocks, const Hash& root);

}  // namespace chainkeep
