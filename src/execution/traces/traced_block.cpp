#include "execution/traces/traced_block.hpp"

#include "codec/hex.hpp"
#include "execution/loader.hpp"

namespace chainkeep::execution {
namespace {

using Blocks = std::map<Position, TracedBlock>;

/// Cancun brought blob gas to the header, and Amsterdam the access list. Only on Ethereum's networks and the OP stack
/// does the lack of the first show that the old rule holds.
Destruction destruction_of(const Chain& chain, bool has_blob_gas, bool has_access_list) {
    if (has_access_list) return Destruction::keeps_balance;
    return has_blob_gas || !chain.runs_plain_evm() ? Destruction::of_new_contracts : Destruction::any;
}

TracedBlock traced_block_of(const Block& block) {
    const Header& header = block.header;
    TracedBlock traced{
        {header.number, header.time(), header.hash},
        destruction_of(block.chain, header.blob_gas_used.has_value(), header.block_access_list_hash.has_value())};
    const auto if_given = [](bool is_given, auto value) { return is_given ? std::optional(value) : std::nullopt; };
    for (const auto& [tx, receipt, derived] :
         std::views::zip(block.transactions, block.receipts, derive_fields(block, Senders::recovered))) {
        ProvenTransaction& proven = traced.transactions.emplace_back(
            tx.hash, tx.type_number, derived.from, tx.to, if_given(tx.has_value, tx.value),
            if_given(tx.has_gas, tx.gas), if_given(tx.has_input, digest_of(tx.input)), receipt.status, derived.gas_used,
            derived.contract_address);
        for (const Log& log : receipt.known_logs()) {
            const Address address = log.address.value_or(Address());
            proven.logs.push_back({address, digest_of_log(address, log.topics, log.data.value_or(ByteView()))});
        }
    }
    return traced;
}

/// Reads the columns that may be NULL.
struct Nullable {
    std::optional<uint64_t> number(std::string_view column) const {
        return row.is_null(column) ? std::nullopt : std::optional(row.number(column));
    }
    std::optional<std::string_view> text(std::string_view column) const {
        return row.is_null(column) ? std::nullopt : std::optional(row.text(column));
    }
    std::optional<Address> address(std::string_view column) const { return text(column).transform(from_hex<20>); }

    const StoredRow& row;
};

TracedBlock& block_of(const StoredRow& row, Blocks& blocks) {
    const auto found = blocks.find(row.number("block_number"));
    if (found == blocks.end()) throw BadData("the store lacks block {}", row.number("block_number"));
    return found->second;
}

void read_derived(const Chain& chain, Range range, const TableScan& scan, Blocks& blocks) {
    const LoaderInfo& info = blocks_info();
    scan(info.table("blocks").select({"block_timestamp", "block_hash", "blob_gas_used", "block_access_list_hash"}),
         range, [&](const StoredRow& row) {
             const Position number = row.number("block_number");
             blocks[number] = {
                 {number, row.time("block_timestamp"), row.hash("block_hash")},
                 destruction_of(chain, !row.is_null("blob_gas_used"), !row.is_null("block_access_list_hash"))};
         });
    Arena arena;
    const auto bytes_in = [&](std::string_view hex) {
        arena.release();
        return read_hex(hex, arena);
    };
    scan(info.table("transactions")
             .select({"transaction_hash", "transaction_type", "from_address", "to_address", "value", "gas", "input",
                      "status", "gas_used", "contract_address"}),
         range, [&](const StoredRow& row) {
             const Nullable in{row};
             block_of(row, blocks)
                 .transactions.emplace_back(row.hash("transaction_hash"), in.number("transaction_type"),
                                            in.address("from_address"), in.address("to_address"),
                                            in.text("value").transform(Uint256::from_decimal), in.number("gas"),
                                            in.text("input").transform(bytes_in).transform(digest_of),
                                            in.number("status"), in.number("gas_used"), in.address("contract_address"));
         });
    std::vector<Hash> topics;
    scan(info.table("logs").select({"transaction_index", "address", "topic0", "topic1", "topic2", "topic3", "data"}),
         range, [&](const StoredRow& row) {
             const Nullable in{row};
             topics.clear();
             for (const std::string_view topic : {"topic0", "topic1", "topic2", "topic3"}) {
                 if (!row.is_null(topic)) topics.push_back(row.hash(topic));
             }
             auto& transactions = block_of(row, blocks).transactions;
             const uint64_t index = row.number("transaction_index");
             if (index >= transactions.size())
                 throw BadData("the store lacks a transaction of block {}", row.number("block_number"));
             const Address address = in.address("address").value_or(Address());
             transactions[index].logs.push_back(
                 {address, digest_of_log(address, topics, bytes_in(in.text("data").value_or("0x")))});
         });
}

}  // namespace

std::vector<TracedBlock> read_traced_blocks(const Chain& chain, Range range, const StoredInputs& stored) {
    const LoaderInfo& info = blocks_info();
    const RangeSet derived = stored.coverage.completed(info.name, Stage::transform).clip(range);
    RangeSet only_loaded(range);
    only_loaded.remove(derived);

    Blocks blocks;
    for (const Range part : derived.ranges()) read_derived(chain, part, stored.scan, blocks);
    for (const Range part : only_loaded.ranges()) {
        stored.scan(*info.raw, part, [&](const StoredRow& row) {
            blocks[row.number("block_number")] = traced_block_of(BlockRecord::restore(row, chain)->block());
        });
    }
    if (blocks.size() != range.size()) throw BadData("the store lacks some of {}", describe(Layer::execution, range));
    return blocks | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace chainkeep::execution
