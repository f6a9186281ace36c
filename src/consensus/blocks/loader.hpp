#pragma once

#include "consensus/block.hpp"
#include "execution/senders.hpp"
#include "table/loader.hpp"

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
    /// From Gloas, whether a block's payload counts is up to the next block, so beacon roots alone do not fix a range's
    /// rows. The hash that is carried on is the execution chain's head.
    Edges edges() const override;
    std::optional<ExecutionBlockId> shared_block() const override;
    void add_rows(Batch& batch, const Scope& scope) override;

  private:
    const ChainSpec& spec_;
    Reply reply_;
    std::optional<Reply> envelope_;
    Arena arena_;
    Block block_;
};

/// The record that wrote this row of `raw_blocks`. Throws BadData.
std::unique_ptr<BlockRecord> restore_block(const StoredRow& raw, const ChainSpec& spec);

/// Loads the block of each slot, and every table that comes from it.
class BlocksLoader : public ChainLoader {
  public:
    explicit BlocksLoader(ChainSpec spec) : spec_(std::move(spec)) {}

    const LoaderInfo& info() const override { return blocks_info(); }
    Range supported() const override { return spec_.known_slots(); }
    std::string unsupported_reason() const override;
    uint64_t epoch_size() const override { return spec_.slots_per_epoch(); }
    bool depends_on_child(Position position) const override { return spec_.has_bids_at(Slot{position}); }
    LoaderOptions options_at(Stage stage, const LoaderOptions& wanted) const override {
        return execution::senders_at(stage, wanted);
    }

    std::unique_ptr<Record> restore(const StoredRow& raw) const override { return restore_block(raw, spec_); }
    std::unique_ptr<Record> decode(std::string_view reply) const override;
    void add_vacancy(Batch& batch, Position position) const override;

  private:
    ChainSpec spec_;
};

}  // namespace chainkeep::consensus
