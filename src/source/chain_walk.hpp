#pragma once

#include <optional>

#include "table/record.hpp"

namespace chainkeep {

/// How many headers in a row must build on a block before it counts as canonical. A node may serve orphans by position,
/// several in a row.
enum class Tie : uint8_t {
    /// Enough where a stored neighbour will be linked to it.
    near = 1,
    /// For a settled block with no such neighbour.
    firm = 8,
    far = 64,
};

/// A node's blocks, as a walk asks for them.
class ChainReader {
  public:
    virtual ~ChainReader() = default;

    /// What the node has at each position of the range in turn; null if it says there is nothing.
    virtual std::unique_ptr<Record> block_at(Position position) = 0;
    /// The block of a header that the node has shown.
    virtual std::unique_ptr<Record> block_of(const Link& link) = 0;
    virtual std::optional<Link> header_at(Position position) = 0;
    /// Says that the headers of `range` are about to be asked for in turn.
    virtual void expect_headers(Range /*range*/) {}
    virtual std::optional<Link> header_of(const Hash& hash) = 0;
    /// Finishes a record once its child is known, if it depends on that. `child` is null past the range.
    virtual void complete(Record& /*record*/, const Link& /*child_link*/, const Record* /*child*/) {}
    /// A block, at the range's last position or later, that the node calls finalized or its head.
    virtual Link tip() = 0;
};

/// Visits the canonical blocks of `range`, going by parent hashes and not by the node's word on positions. Where two
/// answers do not link, the later one's ancestors are fetched by hash: that finds a block behind a false 404, and
/// drops an orphan or a damaged copy. Throws BadData where that fails.
Edges walk_chain(ChainReader& reader, Range range, Tie tie, const RecordVisitor& visit);

}  // namespace chainkeep
