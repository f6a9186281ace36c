#include "execution/loader.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "base/log.hpp"
#include "execution/tables.hpp"

namespace chainkeep::execution {
namespace {

const auto raw_blocks = [] {
    using Row = const BlockItem<BlockRecord>&;
    return block_table<BlockRecord>(
        "raw_blocks", "The node's replies for each canonical block.", {},
        {
            {"payload", "The `result` for the block with whole transactions, byte for byte; or its RLP, as `0x` hex.",
             [](Row r) { return Payload{r.item.block_reply(), r.block.is_from_rlp}; }},
            {"receipts",
             "The `result` for its receipts; those fetched one by one are joined in an array. Beside RLP, "
             "it is their RLP list, and then the blob gas price if a node was asked for that.",
             [](Row r) { return Payload{r.item.receipts_reply(), r.block.is_from_rlp}; }},
            {"payload_hash", "The 64-bit XXH3 of those two, end to end, in hex. RLP counts as its bytes.",
             [](Row r) { return payload_hash({r.item.block_reply(), r.item.receipts_reply()}); }},
            {"verified", "Whether it passed every check when it was fetched.",
             [](Row r) { return r.item.verified_when_fetched(); }},
            {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
        });
}();

const auto derivations = [] {
    Derivations<Block> all = block_tables();
    all.append_range(log_tables());
    all.push_back(rollup_fees_table());
    return all;
}();

LoaderInfo info_of_version(uint32_t version) {
    return {.name = "blocks",
            .layer = Layer::execution,
            .version = version,
            .raw = &raw_blocks,
            .derived = tables_of(derivations),
            .hash_column = "block_hash",
            .parent_column = "parent_hash"};
}

/// Version 1 took every chain to price gas as Ethereum does, and to have no other fee.
bool has_ethereum_fees(const Chain& chain) {
    return chain.family() == Family::ethereum || chain.family() == Family::polygon || chain.is_for_development();
}

/// Once for each type, as every later block may hold it too.
void warn_of_unknown_type(const Block& block) {
    static std::array<std::atomic_flag, 256> warned;
    if (!block.unknown_type || warned.at(std::to_underlying(*block.unknown_type)).test_and_set()) return;
    log::warning(
        "block {} has a transaction of type {:#x}, which this version cannot encode; such blocks are stored with "
        "verified = false",
        block.header.number, std::to_underlying(*block.unknown_type));
}

}  // namespace

const LoaderInfo& blocks_info() {
    static const LoaderInfo info = info_of_version(1);
    return info;
}

const LoaderInfo& blocks_info(const Chain& chain) {
    static const LoaderInfo with_own_fees = info_of_version(2);
    return has_ethereum_fees(chain) ? blocks_info() : with_own_fees;
}

Rlp Rlp::from_hex(std::string_view text) {
    Rlp decoded{std::string(back_from(text.size(), 2) / 2, '\0')};
    read_hex(text, {reinterpret_cast<uint8_t*>(decoded.bytes.data()), decoded.bytes.size()});
    return decoded;
}

BlockRecord::BlockRecord(SharedJson block_json, const Chain& chain)
    : block_json_(std::move(block_json)), block_(block_json_.json, chain) {}

void BlockRecord::add_receipts(SharedJson receipts_json, Asked asked) {
    receipts_json_ = std::move(receipts_json);
    block_.add_receipts(receipts_json_.json, asked);
}

BlockRecord::BlockRecord(Rlp block, const Chain& chain)
    : block_rlp_(std::move(block.bytes)), block_(as_bytes(block_rlp_), chain) {}

void BlockRecord::add_receipts(Rlp receipts) {
    receipts_rlp_ = std::move(receipts.bytes);
    block_.add_receipts(as_bytes(receipts_rlp_));
}

std::unique_ptr<BlockRecord> BlockRecord::restore(const StoredRow& raw, const Chain& chain) {
    std::unique_ptr<BlockRecord> record;
    // No JSON starts as hex does.
    if (raw.text("payload").starts_with("0x")) {
        record = std::make_unique<BlockRecord>(Rlp::from_hex(raw.text("payload")), chain);
        record->add_receipts(Rlp::from_hex(raw.text("receipts")));
    } else {
        record = std::make_unique<BlockRecord>(SharedJson(raw.text("payload")), chain);
        record->add_receipts(SharedJson(raw.text("receipts")), Asked::every_way);
    }
    record->stored_unverified_ = raw.number("verified") == 0;
    // What passed every check when it was fetched must pass them again, on any chain.
    if (record->block_.unverified_reason && !record->stored_unverified_)
        throw BadData("{}", *record->block_.unverified_reason);
    check_payload_hash(raw, payload_hash({record->block_reply(), record->receipts_reply()}));
    return record;
}

void BlockRecord::add_rows(Batch& batch, const Scope& scope) {
    warn_of_unknown_type(block_);
    if (scope.raw) batch.add(raw_blocks, {block_, *this, 0});
    if (!scope.derived) return;
    block_.derived = derive_fields(block_, recovers_senders(scope.options) ? Senders::recovered : Senders::as_given);
    for (const auto& derivation : derivations) derivation.fill(block_, batch);
}

std::unique_ptr<Record> BlocksLoader::restore(const StoredRow& raw) const {
    return BlockRecord::restore(raw, chain_);
}

}  // namespace chainkeep::execution
