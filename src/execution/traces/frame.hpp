#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "codec/number.hpp"

namespace chainkeep::execution {

/// The instruction that opened a frame.
enum class Operation : uint8_t {
    /// The tracer gave none that we know.
    unknown,
    call,
    callcode,
    delegatecall,
    staticcall,
    create,
    create2,
    /// Older Parity traces do not tell the two apart.
    either_create,
    selfdestruct,
    /// Parity's entry for a mining reward or a withdrawal, which is of no transaction.
    reward,
};

/// One call, creation or self-destruct.
struct Frame {
    /// The top frame's is 0.
    uint32_t depth = 0;
    Operation operation = Operation::unknown;
    /// It failed, or one above it did.
    bool reverted = false;
    std::optional<Address> from;
    std::optional<Address> to;
    std::optional<Uint256> value;
    std::optional<uint64_t> gas;
    std::optional<uint64_t> gas_used;
    std::string input;
    std::optional<std::string> output;
    /// Empty unless it failed.
    std::string error;

    bool is_creation() const { return operation >= Operation::create && operation <= Operation::either_create; }
    /// Whether it runs another account's code as its caller.
    bool borrows_code() const { return operation == Operation::callcode || operation == Operation::delegatecall; }
    /// Whether its value leaves `from` for `to`, unless it is reverted.
    bool sends_value() const { return !borrows_code() && operation != Operation::staticcall && value > Uint256(); }
};

/// A log as a tracer gives it.
struct TracedLog {
    size_t frame = 0;
    /// How many of that frame's calls came before it.
    std::optional<uint64_t> position;
    Address address{};
    uint64_t digest = 0;
};

/// One transaction's frames, each before those that it opened.
struct CallTree {
    /// A deque, as one that grows is never copied.
    std::deque<Frame> frames;
    std::vector<TracedLog> logs;

    /// What the reply says of the transaction, if anything.
    std::optional<Hash> transaction_hash;
    std::optional<uint64_t> transaction_index;
    std::optional<Hash> block_hash;
    /// It is from `callTracer`, and not from `trace_block`.
    bool is_nested = false;
};

/// Tells logs, or inputs, apart. It is no proof against forgery, which a trace has none against anyway.
uint64_t digest_of(ByteView bytes);
uint64_t digest_of_log(const Address& address, std::span<const Hash> topics, ByteView data);

/// Whether a node's error says that it no longer has the state to run a block on.
bool says_no_state(std::string_view words);

}  // namespace chainkeep::execution
