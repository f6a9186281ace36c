#include "execution/events/log.hpp"

#include <algorithm>

#include "codec/json_writer.hpp"
#include "execution/block.hpp"
#include "execution/rpc_object.hpp"

namespace chainkeep::execution {
namespace {

/// Reads the members that a node's logs and ours have in common.
EventLog read_log(const RpcObject& json) {
    EventLog log;
    json.read("logIndex", log.index);
    json.read("transactionIndex", log.transaction_index);
    json.read("transactionHash", log.transaction_hash);
    json.read("address", log.address);
    for (const Hash& topic : json.get<std::span<const Hash>>("topics")) log.add_topic(topic);
    log.data = as_text(json.get<ByteView>("data"));
    return log;
}

/// Puts the logs in order, each once. Of two copies, the verified one stays.
void put_in_order(BlockLogs& block) {
    std::vector<EventLog>& logs = block.logs;
    if (std::ranges::adjacent_find(logs, std::greater_equal(), &EventLog::index) == logs.end()) return;
    std::ranges::stable_sort(logs, {}, [](const EventLog& log) { return std::pair(log.index, !log.verified); });
    const auto is_repeat = [&](const EventLog& one, const EventLog& other) {
        if (one.index == other.index && !one.is_same_as(other))
            throw BadData("block {} has two logs with the index {}", block.number, one.index);
        return one.index == other.index;
    };
    logs.erase(std::ranges::unique(logs, is_repeat).begin(), logs.end());
}

void append_payload(std::string& out, const EventLog& log) {
    fmt::format_to(std::back_inserter(out), R"({{"logIndex":{},"transactionIndex":{},"transactionHash":")", log.index,
                   log.transaction_index);
    append_hex(out, log.transaction_hash);
    append_hex(out += R"(","address":")", log.address);
    out += R"(","topics":[)";
    for (const Hash& topic : log.topics()) {
        append_hex(out += out.back() == '[' ? "\"" : ",\"", topic);
        out += '"';
    }
    append_hex(out += R"(],"data":")", as_bytes(log.data));
    out += log.verified ? R"(","verified":true)" : R"(","verified":false)";
    if (!log.child_of.empty()) out.append(R"(,"childOf":)").append(to_json(log.child_of));
    out += '}';
}

}  // namespace

void EventLog::add_topic(const Hash& topic) {
    if (topic_count == most_topics) throw BadData("a log has over {} topics", most_topics);
    topic_slots.at(topic_count++) = topic;
}

bool EventLog::is_same_as(const EventLog& other) const {
    const auto facts = [](const EventLog& log) {
        return std::tie(log.index, log.transaction_index, log.transaction_hash, log.address, log.topic_slots,
                        log.topic_count, log.data);
    };
    return facts(*this) == facts(other);
}

void BlockLogs::merge(BlockLogs other) {
    if (other.hash != hash)
        throw BadData("block {} is given as both {} and {}", number, to_hex(hash), to_hex(other.hash));
    if (!time) time = other.time;
    std::ranges::move(other.logs, std::back_inserter(logs));
    put_in_order(*this);
}

void merge_into(LogsByBlock& all, BlockLogs block) {
    const Position number = block.number;
    if (const auto found = all.find(number); found != all.end()) return found->second.merge(std::move(block));
    all.emplace(number, std::move(block));
}

BlockLogs logs_of(const Block& block) {
    BlockLogs found{block.header.number, block.header.hash, block.header.time()};
    uint64_t index = 0;
    for (size_t tx = 0; tx < block.receipts.size(); ++tx) {
        for (const Log& log : block.receipts[tx].known_logs()) {
            EventLog own{index++, tx, block.transactions[tx].hash};
            if (!log.address) continue;
            own.address = *log.address;
            for (const Hash& topic : log.topics | std::views::take(EventLog::most_topics)) own.add_topic(topic);
            own.data = as_text(log.data.value_or(ByteView()));
            own.verified = !block.unverified_reason;
            found.logs.push_back(std::move(own));
        }
    }
    return found;
}

LogsByBlock read_rpc_logs(Json result) {
    LogsByBlock found;
    Arena arena;
    for (const Json& item : result.items()) {
        const RpcObject json(item, arena);
        if (json.find<bool>("removed") == true) throw BadData("it gave a log that has left the chain");
        const auto number = json.get<uint64_t>("blockNumber");
        const auto hash = json.get<Hash>("blockHash");
        BlockLogs& block = found.try_emplace(found.end(), number, number, hash)->second;
        if (block.hash != hash) throw BadData("it gave logs of two blocks at {}", number);
        // Some nodes write 0 for a time that they do not know.
        if (const auto time = block.time ? std::nullopt : json.tolerant().find<uint64_t>("blockTimestamp"); time > 0U)
            block.time = Timestamp{static_cast<int64_t>(*time)};
        block.logs.push_back(read_log(json));
    }
    for (BlockLogs& block : found | std::views::values) put_in_order(block);
    return found;
}

std::string to_payload(const std::vector<EventLog>& logs) {
    std::string out = "[";
    for (const EventLog& log : logs) append_payload(out += out.size() > 1 ? "," : "", log);
    return out += ']';
}

std::vector<EventLog> from_payload(std::string_view payload) {
    const JsonDocument document(payload);
    Arena arena;
    std::vector<EventLog> logs;
    for (const Json& item : document.root().items()) {
        EventLog& log = logs.emplace_back(read_log({item, arena}));
        log.verified = item["verified"].boolean();
        if (const auto names = item.find("childOf")) {
            for (const Json& name : names->items()) log.child_of.emplace_back(name.text());
        }
    }
    return logs;
}

}  // namespace chainkeep::execution
