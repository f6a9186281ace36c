#include "execution/events/tables.hpp"

#include "codec/hex.hpp"
#include "table/record.hpp"

namespace chainkeep::execution {
namespace {

/// Declares a table whose rows start with their block. `key` is what tells one block's rows apart.
template <class Row>
TableOf<Row> table_by_block(std::string_view name, std::string_view meaning, std::vector<std::string> key,
                            Fields<Row> fields) {
    key.insert(key.begin(), "block_number");
    TableOf<Row> table(name, meaning, std::move(key),
                       {
                           {"block_number", "The block's number.", [](const Row& r) { return r.block.number; }},
                           {"block_timestamp", "The block's time.", [](const Row& r) { return r.block.time.value(); }},
                           {"block_hash", "The block's hash.", [](const Row& r) { return r.block.hash; }},
                       });
    table.add_fields(fields);
    table.by_position = true;
    return table;
}

template <class Row>
TableOf<Row> table_by_log(std::string_view name, std::string_view meaning, std::vector<std::string> key) {
    auto table = table_by_block<Row>(
        name, meaning, std::move(key),
        {
            {"log_index", "The log's position in the block.", [](const Row& r) { return r.log.index; }},
            {"transaction_index", "Its transaction's position in the block.",
             [](const Row& r) { return r.log.transaction_index; }},
            {"transaction_hash", "Its transaction.", [](const Row& r) { return r.log.transaction_hash; }},
            {"contract_address", "The contract that logged it.", [](const Row& r) { return r.log.address; }},
            {"verified", "Whether it is from receipts that gave the block's root, and not just from `eth_getLogs`.",
             [](const Row& r) { return r.log.verified; }},
        });
    table.lookups = {"contract_address", "transaction_hash"};
    return table;
}

std::optional<Hash> topic_of(const EventLog& log, size_t number) {
    return number < log.topic_count ? std::optional(log.topics()[number]) : std::nullopt;
}

}  // namespace

const TableOf<KeptBlock>& raw_events_table() {
    using Row = const KeptBlock&;
    static const auto table = table_by_block<KeptBlock>(
        "raw_events", "The logs that any contract wants, before they are decoded. It has the blocks of `event_blocks`.",
        {},
        {
            {"payload", "The block's wanted logs, as a JSON array.", [](Row r) { return Payload{r.payload}; }},
            {"payload_hash", "The 64-bit XXH3 of the block's time and hash and the payload, in hex.",
             [](Row r) { return digest_of(r); }},
            {"retrieved_at", "When it was written.", [](Row) { return Timestamp::now(); }},
        });
    return table;
}

const TableOf<KeptBlock>& event_blocks_table() {
    static const auto table = table_by_block<KeptBlock>(
        "event_blocks",
        "Each block that has a wanted log or was not finalized when it was stored, and a few that tie ranges together.",
        {}, {{"log_count", "How many wanted logs it has.", [](const KeptBlock& r) {
                  return uint64_t{r.block.logs.size()};
              }}});
    return table;
}

const TableOf<UndecodedLog>& undecoded_logs_table() {
    using Row = const UndecodedLog&;
    static const auto table = [] {
        auto all = table_by_log<UndecodedLog>("undecoded_logs",
                                              "Each wanted log that has an event's topic, but not its layout.",
                                              {"log_index", "contract"});
        all.add_fields({
            {"contract", "The name that the contract was given.", [](Row r) { return r.contract; }},
            {"event", "The event that it does not fit.", [](Row r) { return r.event.text(); }},
            {"reason", "Why it does not.", [](Row r) { return r.reason; }},
            {"topic0", "The hash of the event's signature.", [](Row r) { return r.log.topics().front(); }},
            {"topic1", "Its first indexed argument.", [](Row r) { return topic_of(r.log, 1); }},
            {"topic2", "Its second.", [](Row r) { return topic_of(r.log, 2); }},
            {"topic3", "Its third.", [](Row r) { return topic_of(r.log, 3); }},
            {"data", "Its other arguments.", [](Row r) { return as_bytes(r.log.data); }},
        });
        return all;
    }();
    return table;
}

const TableOf<Child>& contract_children_table() {
    static const auto table = [] {
        auto all = table_by_log<Child>("contract_children", "Each contract that a factory has announced.",
                                       {"log_index", "contract"});
        all.add_fields({
            {"contract", "The name that the factory's children were given.", [](const Child& r) { return r.contract; }},
            {"address", "The child.", [](const Child& r) { return r.address; }},
        });
        all.lookups.emplace_back("address");
        return all;
    }();
    return table;
}

std::string digest_of(const KeptBlock& kept) {
    return payload_hash({std::to_string(kept.block.time.value().unix_seconds), to_hex(kept.block.hash), kept.payload});
}

abi::Decoder decoder_of(const abi::Event& event) {
    // ClickHouse's tables have these two beside the user's columns.
    std::vector<std::string> taken{"attempt", "swept_through"};
    for (Column& column : table_by_log<PlacedEvent>("", "", {}).columns) taken.push_back(std::move(column.name));
    return {event, taken};
}

EventTable::EventTable(std::string_view table_name, std::string_view contract, const abi::Event& event)
    : leading_(table_by_log<PlacedEvent>(
          table_name, fmt::format("Each `{}` that `{}` has logged.", event.name, contract), {"log_index"})),
      decoder_(decoder_of(event)) {
    Table::operator=(leading_);
    columns.append_range(decoder_.columns());
    lookups.append_range(decoder_.indexed_columns());
}

void EventTable::append(Rows& rows, const PlacedEvent& row) const {
    leading_.append(rows, row);
    decoder_.append(row.log.encoded(), std::span(rows.columns).last(decoder_.columns().size()));
}

}  // namespace chainkeep::execution
