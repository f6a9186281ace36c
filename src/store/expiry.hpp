#pragma once

#include "store/bookkeeping.hpp"

namespace chainkeep {

/// Whole chunks of one loader that a commit expires. They may be all of a chain's, so no window lists their spans: the
/// store removes those by their range or, if only the replies go, takes `raw` from the completed ones.
struct ExpiredChunks {
    std::string_view loader;
    Clear::Why why{};
    Range range;
    uint64_t chunk_size = 0;

    /// Does that to any of `spans` that are in these chunks.
    void apply_to(std::vector<Span>& spans) const;
};

std::vector<ExpiredChunks> expired_chunks(const Bookkeeping& books, uint64_t chunk_size);

/// The commit's steps that raise a floor.
std::vector<Clear> expiry_steps(const Commit& commit);

}  // namespace chainkeep
