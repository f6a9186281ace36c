#pragma once

#include "execution/block.hpp"
#include "table/loader.hpp"

namespace chainkeep::execution {

const LoaderInfo& blocks_info();

/// A block's two replies. It is a whole record only once it has its receipts.
class BlockRecord : public Record {
  public:
    /// Each throws BadData.
    BlockRecord(SharedJson block_json, const Chain& chain);
    void add_receipts(SharedJson receipts_json);

    const Block& block() const { return block_; }
    std::string_view block_json() const { return block_json_.json.source(); }
    std::string_view receipts_json() const { return receipts_json_.json.source(); }

    Link link() const override { return block_.header.link(); }
    std::optional<ExecutionBlockId> execution_block() const override {
        return {{block_.header.number, block_.header.hash}};
    }
    void add_rows(Batch& batch, const Scope& scope) override;

  private:
    SharedJson block_json_;
    SharedJson receipts_json_;
    Block block_;
};

/// Loads each block with its receipts, and every table that comes from them.
class BlocksLoader : public Loader {
  public:
    explicit BlocksLoader(Chain chain) : chain_(chain) {}

    const LoaderInfo& info() const override { return blocks_info(); }
    std::unique_ptr<Record> restore(const StoredRow& raw) const override;

  private:
    Chain chain_;
};

}  // namespace chainkeep::execution
