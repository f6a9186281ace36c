#pragma once

#include "consensus/chain_spec.hpp"
#include "era/e2store.hpp"
#include "era/file_name.hpp"
#include "execution/block.hpp"
#include "source/kept_blocks.hpp"

namespace chainkeep::era {

/// A block in a file, with the hash that the rest of the file demands of it.
struct ListedBlock {
    Position position = 0;
    /// Zeros where damage has left that unknown.
    Hash hash{};
    /// A beacon block; or a header, a body and receipts.
    std::array<Entry, 3> entries;
};

/// What a file has, once its structure has been checked.
struct Contents {
    /// Its positions that have no block are proven to be vacant.
    Range range;
    std::vector<ListedBlock> blocks;
    /// The hash of the block before the first, where the file tells it. Else zeros.
    Hash before{};
    /// Why the file has less than it should. Empty if it is whole.
    std::string flaw;
};

/// How one layer's files are read, on one network. It does no I/O of its own. Each call throws BadData.
class Format {
  public:
    virtual ~Format() = default;

    virtual Layer layer() const = 0;
    /// Throws if the name is that of another network.
    virtual void check_network(const FileName& name) const = 0;
    /// The positions that a file with this number in its name should have.
    virtual Range range_of(uint64_t era) const = 0;
    /// The file's range, if a look at its end shows it. Nothing is checked yet.
    virtual std::optional<Range> peek(E2Store& file, const FileName& name) const = 0;
    /// Checks its index, its accumulator, its name and its network.
    virtual Contents open(E2Store& file, const FileName& name) const = 0;

    /// As `KeptBlocks::read`, within the contents' range.
    Edges read(E2Store& file, const Contents& contents, Range range, const RecordVisitor& visit) const;

  protected:
    virtual std::unique_ptr<Record> decode(E2Store& file, const ListedBlock& block) const = 0;
};

/// Gives a block's price of blob gas where the chain's rule for it is unknown, as no file has that price.
using BlobGasPrices = std::function<std::optional<Uint256>(const execution::Block&)>;

/// That of `.era1` and `.ere`.
std::unique_ptr<Format> format_of(const execution::Chain& chain, BlobGasPrices prices = {});
/// That of `.era`.
std::unique_ptr<Format> format_of(const consensus::ChainSpec& spec);

}  // namespace chainkeep::era
