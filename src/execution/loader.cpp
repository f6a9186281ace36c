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
            {"payload", "The `result` for the block with whole transactions, byte for byte.",
             [](Row r) { return Payload{r.item.block_json()}; }},
            {"receipts", "The `result` for its receipts; those fetched one by one are joined in an array.",
             [](Row r) { return Payload{r.item.receipts_json()}; }},
            {"payload_hash", "The 64-bit XXH3 of those two, end to end, in hex.",
             [](Row r) { return payload_hash({r.item.block_json(), r.item.receipts_json()}); }},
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

BlockRecord::BlockRecord(SharedJson block_json, const Chain& chain)
    : block_json_(std::move(block_json)), block_(block_json_.json, chain) {}

void BlockRecord::add_receipts(SharedJson receipts_json, Asked asked) {
    receipts_json_ = std::move(receipts_json);
    block_.add_receipts(receipts_json_.json, asked);
}

BlockRecord::BlockRecord(const StoredRow& raw, const Chain& chain)
    : BlockRecord(SharedJson(raw.text("payload")), chain) {
    add_receipts(SharedJson(raw.text("receipts")), Asked::every_way);
    stored_unverified_ = raw.number("verified") == 0;
    // What passed every check when it was fetched must pass them again, on any chain.
    if (block_.unverified_reason && !stored_unverified_) throw BadData("{}", *block_.unverified_reason);
    check_payload_hash(raw, payload_hash({raw.text("payload"), raw.text("receipts")}));
}

void BlockRecord::add_rows(Batch& batch, const Scope& scope) {
    warn_of_unknown_type(block_);
    if (scope.raw) batch.add(raw_blocks, {block_, *this, 0});
    if (!scope.derived) return;
    block_.derived = derive_fields(block_, recovers_senders(scope.options) ? Senders::recovered : Senders::as_given);
    for (const auto& derivation : derivations) derivation.fill(block_, batch);
}

std::unique_ptr<Record> BlocksLoader::restore(const StoredRow& raw) const {
    return std::make_unique<BlockRecord>(raw, chain_);
}

}  // namespace chainkeep::execution
