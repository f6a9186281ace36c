#pragma once

#include "execution/block.hpp"
#include "execution/senders.hpp"
#include "table/loader.hpp"

namespace chainkeep::execution {

/// Its tables, which are the same on every chain. Its version is not.
const LoaderInfo& blocks_info();
const LoaderInfo& blocks_info(const Chain& chain);

enum class Wire : uint8_t { json, rlp };

/// The bytes of a block, or of its receipts.
struct Rlp {
    /// Throws BadData.
    static Rlp from_hex(std::string_view text);

    std::string bytes;
};

/// A block's two replies. It is a whole record only once it has its receipts.
class BlockRecord : public Record {
  public:
    /// Each throws BadData.
    BlockRecord(SharedJson block_json, const Chain& chain);
    void add_receipts(SharedJson receipts_json, Asked asked = Asked::one_way);
    BlockRecord(Rlp block, const Chain& chain);
    void add_receipts(Rlp receipts);
    /// The record that wrote this row of `raw_blocks`.
    static std::unique_ptr<BlockRecord> restore(const StoredRow& raw, const Chain& chain);

    const Block& block() const { return block_; }
    /// A later version may verify a block that an earlier one could not, and the raw row is never written again.
    bool verified_when_fetched() const { return !block_.unverified_reason && !stored_unverified_; }
    std::string_view block_reply() const { return block_.is_from_rlp ? block_rlp_ : block_json_.json.source(); }
    std::string_view receipts_reply() const {
        return block_.is_from_rlp ? receipts_rlp_ : receipts_json_.json.source();
    }

    Link link() const override { return block_.header.link(); }
    std::optional<ExecutionBlockId> shared_block() const override {
        return {{block_.header.number, block_.header.hash}};
    }
    void add_rows(Batch& batch, const Scope& scope) override;

  private:
    SharedJson block_json_;
    SharedJson receipts_json_;
    std::string block_rlp_;
    std::string receipts_rlp_;
    Block block_;
    bool stored_unverified_ = false;
};

/// Loads each block with its receipts, and every table that comes from them.
class BlocksLoader : public ChainLoader {
  public:
    explicit BlocksLoader(Chain chain) : chain_(chain) {}

    const LoaderInfo& info() const override { return blocks_info(chain_); }
    LoaderOptions options_at(Stage stage, const LoaderOptions& wanted) const override {
        return senders_at(stage, wanted);
    }
    std::unique_ptr<Record> restore(const StoredRow& raw) const override;

  private:
    Chain chain_;
};

}  // namespace chainkeep::execution
