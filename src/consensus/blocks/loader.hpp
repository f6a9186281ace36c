#pragma once

#include "consensus/block.hpp"

namespace chainkeep::consensus {

const LoaderInfo& blocks_info();

/// A node's answer, in the form that it came.
struct Reply {
    std::string bytes;
    Wire wire{};
};

/// A block's reply. From Gloas it is a whole record only once it has its payload's envelope, or is known to need none.
class BlockRecord : public Record {
  public:
    /// Each throws BadData.
    BlockRecord(Reply reply, const ChainSpec& spec);
    /// Whether `child` made this block's bid canonical.
    bool is_built_on_by(const BlockRecord& child) const;
    void add_envelope(Reply reply);

    const Block& block() const { return block_; }
    const Reply& reply() const { return reply_; }
    const std::optional<Reply>& envelope() const { return envelope_; }

    Link link() const override { return block_.link(); }
    PayloadEdges payload_edges() const override;
    std::optional<ExecutionBlockId> execution_block() const override;
    void add_rows(Batch& batch, const Scope& scope) override;

  private:
    const ChainSpec& spec_;
    Reply reply_;
    std::optional<Reply> envelope_;
    Arena arena_;
    Block block_;
};

/// Loads the block of each slot, and every table that comes from it.
class BlocksLoader : public Loader {
  public:
    explicit BlocksLoader(const ChainSpec& spec) : spec_(spec) {}

    const LoaderInfo& info() const override { return blocks_info(); }
    Range supported() const override { return spec_.known_slots(); }
    std::string unsupported_reason() const override;
    bool depends_on_child(Position position) const override { return spec_.has_bids_at(Slot{position}); }
    std::unique_ptr<Record> restore(const StoredRow& raw) const override;
    void add_vacancy(Batch& batch, Position position) const override;

  private:
    const ChainSpec& spec_;
};

}  // namespace chainkeep::consensus
