#include "contracts/stored_logs.hpp"

#include "codec/hex.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep {
namespace {

using execution::BlockLogs;
using execution::EventLog;
using execution::LogFilter;

/// A longer list would slow a store's search more than it helps.
constexpr size_t most_values_matched = 32;
constexpr size_t most_logs_held = 100'000;

/// Narrows a search to what any filter lets pass in one column, unless that is too much.
template <class Values>
void add_match(Search& search, const std::string& column, const std::vector<LogFilter>& filters,
               Values LogFilter::* values) {
    std::set<std::string> all;
    for (const LogFilter& filter : filters) {
        if ((filter.*values).empty() || (filter.*values).size() > most_values_matched) return;
        for (const ByteView value : filter.*values) all.insert(to_hex(value));
    }
    if (all.size() <= most_values_matched) search.matches.push_back({{column}, {all.begin(), all.end()}});
}

EventLog log_in(const StoredRow& row, Arena& arena) {
    EventLog log{row.number("log_index"), row.number("transaction_index"), row.hash("transaction_hash"),
                 from_hex<20>(row.text("address"))};
    for (const std::string_view topic : {"topic0", "topic1", "topic2", "topic3"}) {
        if (!row.is_null(topic)) log.add_topic(row.hash(topic));
    }
    if (!row.is_null("data")) log.data = as_text(read_hex(row.text("data"), arena));
    return log;
}

/// It may end `range` sooner.
execution::LogsByBlock find_logs(TableReader& store, const std::vector<LogFilter>& filters, Range& range) {
    struct Enough {};
    execution::LogsByBlock found;
    if (filters.empty()) return found;
    Search search{range};
    add_match(search, "address", filters, &LogFilter::addresses);
    add_match(search, "topic0", filters, &LogFilter::events);
    const Table logs = execution::blocks_info().table("logs").select(
        {"transaction_index", "transaction_hash", "address", "topic0", "topic1", "topic2", "topic3", "data"});
    size_t count = 0;
    const RowVisitor take = [&](const StoredRow& row) {
        const Position number = row.number("block_number");
        if (count > most_logs_held && !found.contains(number)) throw Enough();
        if (row.is_null("address")) return;
        std::array<std::byte, 1024> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is only written to
        Arena arena(buffer.data(), buffer.size());
        EventLog log = log_in(row, arena);
        if (!passes_any(filters, log)) return;
        found[number].logs.push_back(std::move(log));
        ++count;
    };
    try {
        store.find(logs, search, take);
    } catch (const Enough&) {
        range.end = found.rbegin()->first + 1;
    }
    return found;
}

}  // namespace

std::optional<ScannedLogs> read_stored_logs(StateReader& store, const std::vector<LogFilter>& filters, Range range,
                                            Position every_block_from) {
    const LoaderInfo& info = execution::blocks_info();
    const InputGuard guard{store.last_change(), {{info.name, Stage::transform, range, RangeSet(range)}}};
    if (store.coverage().completed(info.name, Stage::transform).clip(range) != RangeSet(range)) return std::nullopt;
    ScannedLogs scanned{find_logs(store, filters, range)};
    uint64_t blocks = 0;
    store.scan(info.table("blocks").select({"block_timestamp", "block_hash", "parent_hash", "verified"}), range,
               [&](const StoredRow& row) {
                   const Position number = row.number("block_number");
                   if (blocks++ == 0) scanned.edges.parent = row.hash("parent_hash");
                   if (number < std::min(every_block_from, range.end - 1) && !scanned.blocks.contains(number)) return;
                   BlockLogs& block = scanned.blocks[number];
                   block = {number, row.hash("block_hash"), row.time("block_timestamp"), std::move(block.logs)};
                   for (EventLog& log : block.logs) log.verified = row.number("verified") != 0;
                   scanned.edges.last = block.hash;
               });
    try {
        check_inputs(guard, store, store.coverage());
    } catch (const StaleBasis&) {
        return std::nullopt;
    }
    if (blocks != range.size())
        throw GaveUp("execution.blocks lacks rows of {}; chainkeep verify prints the command that mends it",
                     describe(info.layer, range));
    return scanned;
}

std::optional<Hash> stored_hash(StateReader& store, Position number) {
    std::optional<Hash> hash;
    store.scan(execution::blocks_info().table("blocks").select({"block_hash"}), {number, number + 1},
               [&](const StoredRow& row) { hash = row.hash("block_hash"); });
    return hash;
}

}  // namespace chainkeep
