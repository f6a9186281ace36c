#pragma once

#include <string>
#include <vector>

#include "table/loader.hpp"

namespace chainkeep {

/// A block that someone has kept, which may be an orphan, a damaged copy or one of several.
struct Candidate {
    Link link;
    std::string id;
};

/// Picks, from candidates in order of position, the chains that their hashes vouch for: the longest first, then what is
/// left beside it. A block counts only if another builds on it, so each chain loses its last. Of two copies of a block
/// the first is taken. The runs come in order and do not overlap, and what lies between their blocks is vacant.
std::vector<std::vector<Candidate>> linked_runs(std::vector<Candidate> candidates);

}  // namespace chainkeep
