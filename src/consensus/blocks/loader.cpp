#include "consensus/blocks/loader.hpp"

#include <fmt/format.h>

#include "consensus/blocks/tables.hpp"
#include "consensus/envelope.hpp"

namespace chainkeep::consensus {
namespace {

Payload payload_of(const Reply& reply) {
    return {reply.bytes, reply.wire == Wire::ssz};
}

/// No JSON starts as hex does.
Reply reply_in(std::string_view payload) {
    Arena arena;
    return payload.starts_with("0x") ? Reply{std::string(as_text(read_hex(payload, arena))), Wire::ssz}
                                     : Reply{std::string(payload), Wire::json};
}

std::string hash_of_replies(const BlockRecord& record) {
    return payload_hash({record.reply().bytes, record.envelope() ? record.envelope()->bytes : std::string_view()});
}

/// An empty transaction has not even a type, and must be refused before any of its block's rows is added.
void check_transactions(const ExecutionPayload& payload) {
    if (std::ranges::any_of(payload.transactions, [](ByteView bytes) { return bytes.empty(); }))
        throw BadData("a transaction is empty");
}

bool payloads_link(const Edges& first, const Edges& next) {
    return first.carried_out == next.carried_in || first.carried_out == Hash{} || next.carried_in == Hash{};
}

struct SlotSource {
    Slot number;
    const ChainSpec& spec;

    Slot slot() const { return number; }
    Timestamp time() const { return spec.time_of(number); }
};

const auto raw_blocks = [] {
    using Row = const BlockItem<BlockRecord>&;
    return slot_table<BlockSource, BlockRecord>(
        "raw_blocks", "The node's reply for each canonical block.", {},
        {
            {"block_root", "The block's root, computed by chainkeep.", [](Row r) { return r.block.block.root; }},
            {"encoding", "`json` or `ssz`.",
             [](Row r) -> std::string_view { return r.item.reply().wire == Wire::ssz ? "ssz" : "json"; }},
            {"payload", "The reply, byte for byte; SSZ is written as `0x` hex.",
             [](Row r) { return payload_of(r.item.reply()); }},
            {"payload_hash", "The 64-bit XXH3 of the reply and then any envelope, in hex.",
             [](Row r) { return hash_of_replies(r.item); }},
            {"envelope", "From Gloas: the same for its payload, if that became canonical.",
             [](Row r) { return r.item.envelope().transform(payload_of); }},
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
    for (const auto& group : {block_tables(), operation_tables(), payload_tables(), request_tables(), builder_tables()})
        all.append_range(group);
    return all;
}();

}  // namespace

BlockRecord::BlockRecord(Reply reply, const ChainSpec& spec)
    : spec_(spec),
      reply_(std::move(reply)),
      arena_(reply_.bytes.size() / 2 + 1),
      block_(decode_block(reply_.bytes, reply_.wire, spec, arena_)) {
    if (const ExecutionPayload* payload = block_.payload()) check_transactions(*payload);
}

bool BlockRecord::is_built_on_by(const BlockRecord& child) const {
    const ExecutionPayloadBid& bid = *block_.bid();
    // A genesis block's bid names the execution genesis, and has no envelope.
    return link().position > 0 && child.block_.bid()->parent_block_hash == bid.block_hash;
}

void BlockRecord::add_envelope(Reply reply) {
    envelope_ = std::move(reply);
    ExecutionPayloadEnvelope envelope = decode_envelope(envelope_->bytes, envelope_->wire, block_, arena_);
    check_transactions(envelope.payload);
    block_.envelope = std::move(envelope);
}

Edges BlockRecord::edges() const {
    const Link own = link();
    const ExecutionPayloadBid* bid = block_.bid();
    if (bid == nullptr || own.position == 0) return {own.parent, own.hash};
    return {own.parent, own.hash, bid->parent_block_hash, block_.envelope ? bid->block_hash : bid->parent_block_hash};
}

std::optional<ExecutionBlockId> BlockRecord::shared_block() const {
    const ExecutionPayload* payload = block_.payload();
    return payload != nullptr ? std::optional(ExecutionBlockId{payload->block_number, payload->block_hash})
                              : std::nullopt;
}

void BlockRecord::add_rows(Batch& batch, const Scope& scope) {
    const BlockSource source{block_, spec_, execution::recovers_senders(scope.options), block_.payload()};
    if (scope.raw) batch.add(raw_blocks, {source, *this, 0});
    if (!scope.derived) return;
    batch.add(slots, {{source.slot(), spec_}, &block_, 0});
    for (const auto& derivation : derivations) derivation.fill(source, batch);
}

const LoaderInfo& blocks_info() {
    static const LoaderInfo info = [] {
        LoaderInfo made{.name = "blocks",
                        .layer = Layer::consensus,
                        .version = 1,
                        .raw = &raw_blocks,
                        .derived = tables_of(derivations),
                        .hash_column = "block_root",
                        .parent_column = "parent_root",
                        .carries_on = payloads_link};
        made.derived.push_back(&slots);
        return made;
    }();
    return info;
}

std::string BlocksLoader::unsupported_reason() const {
    return fmt::format(
        "the {} fork starts at slot {}, and this version of chainkeep cannot decode it; upgrade to go on",
        spec_.first_unknown_fork()->name, supported().end);
}

std::unique_ptr<Record> BlocksLoader::decode(std::string_view reply) const {
    return std::make_unique<BlockRecord>(Reply{std::string(reply), Wire::json}, spec_);
}

std::unique_ptr<BlockRecord> restore_block(const StoredRow& raw, const ChainSpec& spec) {
    auto record = std::make_unique<BlockRecord>(reply_in(raw.text("payload")), spec);
    if (!raw.is_null("envelope") && record->block().bid() != nullptr)
        record->add_envelope(reply_in(raw.text("envelope")));
    check_payload_hash(raw, hash_of_replies(*record));
    return record;
}

void BlocksLoader::add_vacancy(Batch& batch, Position position) const {
    batch.add(slots, {{Slot{position}, spec_}, nullptr, 0});
}

}  // namespace chainkeep::consensus
