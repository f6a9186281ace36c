#pragma once

#include <functional>

#include "codec/json_tokenizer.hpp"
#include "execution/traces/frame.hpp"

namespace chainkeep::execution {

/// Reads a JSON-RPC reply with a block's traces, in either dialect, into a tree for each transaction. `callTracer`
/// nests its frames, and Parity lists them with their addresses. Both are objects in the `result` array, whose members,
/// with those of their `action` and `result`, describe one frame.
class TreeReader : public JsonHandler {
  public:
    /// The protocol allows 1,024 below the top frame, and a tracer also shows the call that is refused for its depth.
    static constexpr uint32_t deepest_frame = 1025;
    /// Of one transaction's frames in memory.
    static constexpr size_t most_tree_bytes = 1024 << 20;

    /// `take` may move from the tree.
    explicit TreeReader(std::function<void(CallTree&)> take) : take_(std::move(take)) {}

    /// These throw BadData, and NotKept if the tracer lacked a state.
    void open(std::string_view key, Container container) override;
    void close() override;
    void scalar(std::string_view key, std::string_view text) override;
    void finish();

  private:
    enum class Place : uint8_t {
        reply,
        entries,
        entry,
        action,
        result,
        calls,
        frame,
        logs,
        log,
        topics,
        address,
        error,
        ignored
    };
    struct Open {
        Place place{};
        /// The frame that it is of.
        size_t frame = 0;
    };
    /// What an item of `result` has beside its frames.
    struct Entry {
        CallTree tree;
        /// It has an `action`, and so is Parity's.
        bool is_listed = false;
        std::vector<uint64_t> address;
        std::optional<uint64_t> subtraces;
        /// The entry's own, which in a nested trace is the tracer's failure.
        std::string error;
        size_t bytes = 0;
    };
    /// A listed frame whose children may still come.
    struct Parent {
        std::optional<uint64_t> subtraces;
        uint64_t children = 0;
    };

    /// Parity gives each frame the hashes of its block and its transaction, which need to be decoded only once.
    struct RepeatedHash {
        const Hash& read(std::string_view hex);

        std::string text;
        Hash hash{};
    };

    Place place_of(std::string_view key, Container container) const;
    void add_frame(uint32_t depth);
    void count_bytes(size_t more);
    void read_entry_member(std::string_view key, std::string_view text);
    void read_frame_member(const Open& in, std::string_view key, std::string_view text);
    void read_log_member(std::string_view key, std::string_view text);
    void end_nested_entry();
    void end_listed_entry();
    void close_parents_below(size_t depth);
    void end_listed_tree();

    std::function<void(CallTree&)> take_;
    std::vector<Open> open_;
    bool has_result_ = false;
    Entry entry_;
    RepeatedHash last_block_;
    RepeatedHash last_transaction_;

    TracedLog log_;
    std::vector<Hash> topics_;
    std::string data_;

    CallTree listed_;
    size_t listed_bytes_ = 0;
    std::vector<Parent> parents_;
};

}  // namespace chainkeep::execution
