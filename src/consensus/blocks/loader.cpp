#include "consensus/blocks/loader.hpp"

#include <fmt/format.h>

#include "codec/hash.hpp"
#include "consensus/blocks/tables.hpp"

namespace chainkeep::consensus {
namespace {

struct Reply {
    std::string bytes;
    Wire wire;
};

struct SlotSource {
    Slot number;
    const ChainSpec& spec;

    Slot slot() const { return number; }
    Timestamp time() const { return spec.time_of(number); }
};

const auto raw_blocks = [] {
    using Row = const BlockItem<Reply>&;
    return slot_table<BlockSource, Reply>(
        "raw_blocks", "The node's reply for each canonical block.", {},
        {
            {"block_root", "The block's root, computed by chainkeep.", [](Row r) { return r.block.block.root; }},
            {"encoding", "`json` or `ssz`.",
             [](Row r) -> std::string_view { return r.item.wire == Wire::ssz ? "ssz" : "json"; }},
            {"payload", "The reply, byte for byte; SSZ is written as `0x` hex.",
             [](Row r) { return Payload{r.item.bytes, r.item.wire == Wire::ssz}; }},
            {"payload_hash", "The first 16 hex digits of the reply's SHA-256.",
             [](Row r) { return to_hex(sha256(as_bytes(r.item.bytes))).substr(2, 16); }},
            {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
        });
}();

const auto slots = [] {
    using Row = const ItemOf<SlotSource, const Block*>&;
    return slot_table<SlotSource, const Block*>(
        "slots", "Each slot. One counts as missed only when the blocks on both sides of it link.", {},
        {
            {"epoch", "Its epoch.", [](Row r) { return r.block.spec.epoch_of(r.block.slot()); }},
            {"status", "`proposed` or `missed`.",
             [](Row r) -> std::string_view { return r.item ? "proposed" : "missed"; }},
            {"block_root", "The root of its block.",
             [](Row r) { return r.item ? std::optional(r.item->root) : std::nullopt; }},
            {"proposer_index", "The proposer of its block.",
             [](Row r) { return r.item ? std::optional(r.item->message.proposer_index) : std::nullopt; }},
        });
}();

const auto derivations = [] {
    Derivations<BlockSource> all;
    for (const auto& group : {block_tables(), operation_tables(), payload_tables(), request_tables()})
        all.append_range(group);
    return all;
}();

class BlockRecord : public Record {
  public:
    BlockRecord(Reply reply, const ChainSpec& spec)
        : spec_(spec),
          reply_(std::move(reply)),
          arena_(reply_.bytes.size() / 2 + 1),
          block_(decode_block(reply_.bytes, reply_.wire, spec, arena_)) {}

    Link link() const override { return block_.link(); }

    std::optional<ExecutionBlockId> execution_block() const override {
        const ExecutionPayload* payload = BlockSource{block_, spec_}.payload();
        return payload != nullptr ? std::optional(ExecutionBlockId{payload->block_number, payload->block_hash})
                                  : std::nullopt;
    }

    void add_rows(Batch& batch, Scope scope) override {
        const BlockSource source{block_, spec_, scope.senders};
        if (scope.raw) raw_blocks.append(batch[raw_blocks], {source, reply_, 0});
        if (!scope.derived) return;
        slots.append(batch[slots], {{source.slot(), spec_}, &block_, 0});
        for (const auto& derivation : derivations) derivation.fill(source, batch);
    }

  private:
    const ChainSpec& spec_;
    Reply reply_;
    Arena arena_;
    Block block_;
};

}  // namespace

const LoaderInfo& blocks_info() {
    static const LoaderInfo info = [] {
        LoaderInfo made{.name = "blocks",
                        .layer = Layer::consensus,
                        .version = 1,
                        .raw = &raw_blocks,
                        .derived = tables_of(derivations),
                        .hash_column = "block_root"};
        made.derived.push_back(&slots);
        return made;
    }();
    return info;
}

std::string BlocksLoader::path(std::string_view block_id) const {
    return fmt::format("/eth/v2/beacon/blocks/{}", block_id);
}

std::unique_ptr<Record> BlocksLoader::decode(std::string reply, Wire wire) const {
    return std::make_unique<BlockRecord>(Reply{std::move(reply), wire}, spec_);
}

std::unique_ptr<Record> BlocksLoader::restore(const StoredRow& raw) const {
    const std::string_view payload = raw.text("payload");
    if (raw.text("encoding") == "json") return decode(std::string(payload), Wire::json);
    Arena arena;
    return decode(std::string(as_text(read_hex(payload, arena))), Wire::ssz);
}

void BlocksLoader::add_vacancy(Batch& batch, Position position) const {
    slots.append(batch[slots], {{Slot{position}, spec_}, nullptr, 0});
}

}  // namespace chainkeep::consensus
