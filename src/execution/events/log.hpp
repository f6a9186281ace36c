#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/range.hpp"
#include "base/time.hpp"
#include "codec/json.hpp"
#include "execution/abi/decoder.hpp"

namespace chainkeep::execution {

class Block;

/// A log that owns its bytes, from whichever source.
struct EventLog {
    static constexpr size_t most_topics = 4;

    uint64_t index = 0;
    uint64_t transaction_index = 0;
    Hash transaction_hash{};
    Address address{};
    std::array<Hash, most_topics> topic_slots{};
    size_t topic_count = 0;
    std::string data;
    /// It is from receipts that gave their block's root.
    bool verified = false;
    /// The contracts whose factories had made `address` by its block.
    std::vector<std::string> child_of;

    std::span<const Hash> topics() const { return {topic_slots.data(), topic_count}; }
    /// Throws BadData for one too many.
    void add_topic(const Hash& topic);
    abi::Encoded encoded() const { return {topics(), as_bytes(data)}; }
    /// Whether the two say the same of the chain.
    bool is_same_as(const EventLog& other) const;
};

/// Some of a block's logs, in order.
struct BlockLogs {
    Position number = 0;
    Hash hash{};
    std::optional<Timestamp> time;
    std::vector<EventLog> logs;

    /// Adds the logs that it lacks. Throws BadData if the two contradict each other.
    void merge(BlockLogs other);
};

using LogsByBlock = std::map<Position, BlockLogs>;

void merge_into(LogsByBlock& all, BlockLogs block);

/// All that the block's receipts have.
BlockLogs logs_of(const Block& block);

/// Reads a result of `eth_getLogs`, in any order. Throws BadData.
LogsByBlock read_rpc_logs(Json result);

/// The form in which the raw table keeps a block's logs, and the way back.
std::string to_payload(const std::vector<EventLog>& logs);
std::vector<EventLog> from_payload(std::string_view payload);

}  // namespace chainkeep::execution
