#pragma once

#include "table/record.hpp"

namespace chainkeep {

/// A part of what is being imported fails a check, or cannot be read. The rest may be sound. The message is empty if
/// the cause has been told already.
struct Unusable : Error {
    Unusable(Range part, std::string_view why) : Error("{}", why), range(part) {}

    Range range;
};

/// Blocks that someone has kept, in files or in a store. Unlike a node's, they have no head, and do not get better if
/// they are asked for again. Any number of threads may read them.
class KeptBlocks {
  public:
    virtual ~KeptBlocks() = default;

    /// How far one read that begins here can go.
    virtual Position end_of_part(Position /*begin*/) const { return no_end; }
    /// Visits the checked records of `range` in order, and proves that there are no others. Throws Unusable.
    virtual Edges read(Range range, const RecordVisitor& visit) = 0;
};

}  // namespace chainkeep
