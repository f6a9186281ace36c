#include "execution/traces/tree_reader.hpp"

#include <algorithm>

#include "codec/hex.hpp"
#include "codec/text.hpp"
#include "table/question.hpp"

namespace chainkeep::execution {
namespace {

uint64_t read_number(std::string_view text) {
    return text.starts_with("0x") ? parse_hex_uint64(text) : parse_uint64(text);
}

std::string read_bytes(std::string_view text) {
    std::string bytes(std::max<size_t>(text.size(), 2) / 2 - 1, '\0');
    if (!text.empty()) read_hex(text, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
    return bytes;
}

Operation operation_named(std::string_view name) {
    using enum Operation;
    static constexpr std::array<std::pair<std::string_view, Operation>, 9> names{{{"call", call},
                                                                                  {"staticcall", staticcall},
                                                                                  {"delegatecall", delegatecall},
                                                                                  {"callcode", callcode},
                                                                                  {"create", create},
                                                                                  {"create2", create2},
                                                                                  {"selfdestruct", selfdestruct},
                                                                                  {"suicide", selfdestruct},
                                                                                  {"reward", reward}}};
    const auto is_same_letter = [](char lower, char any) { return lower == (any | 0x20); };
    const auto* found = std::ranges::find_if(
        names, [&](const auto& one) { return std::ranges::equal(one.first, name, is_same_letter); });
    return found == names.end() ? unknown : found->second;
}

[[noreturn]] void refuse_for(std::string_view words) {
    if (says_no_state(words)) throw NotKept("{}", excerpt(words));
    if (to_lower(words).contains("tracer")) throw UnusableReply("the tracer failed: {}", excerpt(words));
    throw BadData("the tracer failed: {}", excerpt(words));
}

}  // namespace

const Hash& TreeReader::RepeatedHash::read(std::string_view hex) {
    if (hex.empty() || hex != text) {
        hash = from_hex(hex);
        text = hex;
    }
    return hash;
}

TreeReader::Place TreeReader::place_of(std::string_view key, Container container) const {
    using enum Place;
    struct Way {
        Place from;
        std::string_view key;
        Container container;
        Place to;
    };
    constexpr Container object = Container::object;
    constexpr Container array = Container::array;
    static constexpr std::array ways{
        Way{calls, "", object, frame},
        Way{frame, "calls", array, calls},
        Way{frame, "logs", array, logs},
        Way{logs, "", object, log},
        Way{log, "topics", array, topics},
        Way{entries, "", object, entry},
        Way{entry, "action", object, action},
        Way{entry, "result", object, result},
        Way{entry, "traceAddress", array, address},
        Way{result, "calls", array, calls},
        Way{result, "logs", array, logs},
        Way{entry, "calls", array, calls},
        Way{entry, "logs", array, logs},
        Way{entry, "error", object, error},
        Way{reply, "result", array, entries},
        Way{reply, "error", object, error},
    };
    if (open_.empty()) return container == object ? reply : ignored;
    const Place from = open_.back().place;
    const auto* way = std::ranges::find_if(
        ways, [&](const Way& one) { return one.from == from && one.container == container && one.key == key; });
    if (way == ways.end() && (from == entries || from == calls || key == "calls"))
        throw BadData("a frame is not an object, or is out of place");
    return way == ways.end() ? ignored : way->to;
}

void TreeReader::open(std::string_view key, Container container) {
    const Place place = place_of(key, container);
    size_t frame = open_.empty() ? 0 : open_.back().frame;
    if (place == Place::entries && std::exchange(has_result_, true)) throw BadData("the reply has two results");
    if (place == Place::action) entry_.is_listed = true;
    if (place == Place::entry || place == Place::frame) {
        add_frame(place == Place::entry ? 0 : entry_.tree.frames[frame].depth + 1);
        frame = entry_.tree.frames.size() - 1;
    }
    if (place == Place::log) {
        count_bytes(sizeof(TracedLog));
        log_ = {frame};
        topics_.clear();
        data_.clear();
    }
    open_.push_back({place, frame});
}

void TreeReader::add_frame(uint32_t depth) {
    if (depth > deepest_frame) throw BadData("calls are nested over {} deep", deepest_frame);
    count_bytes(sizeof(Frame));
    entry_.tree.frames.push_back({depth});
}

void TreeReader::count_bytes(size_t more) {
    entry_.bytes += more;
    if (entry_.bytes + listed_bytes_ > most_tree_bytes)
        throw BadData("one transaction's frames take over {} MB", most_tree_bytes >> 20);
}

void TreeReader::close() {
    const Place place = open_.back().place;
    open_.pop_back();
    if (place == Place::error) refuse_for("it gave an error with no words");
    if (place == Place::log) {
        log_.digest = digest_of_log(log_.address, topics_, as_bytes(data_));
        entry_.tree.logs.push_back(log_);
    }
    if (place != Place::entry) return;
    entry_.is_listed ? end_listed_entry() : end_nested_entry();
    // It keeps its memory, as Parity has an entry for each frame.
    entry_.tree.frames.clear();
    entry_.tree.logs.clear();
    entry_.tree.transaction_hash = entry_.tree.block_hash = std::nullopt;
    entry_.tree.transaction_index = entry_.subtraces = std::nullopt;
    entry_.is_listed = entry_.tree.is_nested = false;
    entry_.address.clear();
    entry_.error.clear();
    entry_.bytes = 0;
}

void TreeReader::scalar(std::string_view key, std::string_view text) {
    if (open_.empty()) return;
    const Open& in = open_.back();
    within(key, [&] {
        switch (in.place) {
            case Place::entry: return read_entry_member(key, text);
            case Place::action:
            case Place::result:
            case Place::frame: return read_frame_member(in, key, text);
            case Place::log: return read_log_member(key, text);
            case Place::topics: count_bytes(sizeof(Hash)); return topics_.push_back(from_hex(text));
            case Place::address: count_bytes(sizeof(uint64_t)); return entry_.address.push_back(read_number(text));
            case Place::entries:
            case Place::calls: throw BadData("a frame is not an object");
            case Place::reply:
            case Place::error:
                if (key == (in.place == Place::reply ? "error" : "message")) refuse_for(text);
                return;
            default: return;
        }
    });
}

void TreeReader::read_entry_member(std::string_view key, std::string_view text) {
    CallTree& tree = entry_.tree;
    if (key == "txHash" || key == "transactionHash") {
        tree.transaction_hash = last_transaction_.read(text);
    } else if (key == "transactionPosition") {
        tree.transaction_index = read_number(text);
    } else if (key == "blockHash") {
        tree.block_hash = last_block_.read(text);
    } else if (key == "subtraces") {
        entry_.subtraces = read_number(text);
    } else if (key == "error") {
        entry_.error = text;
    } else if (key != "type" || tree.frames.front().operation == Operation::unknown) {
        // Parity's `type` is only the kind, which the action may make more exact, before it or after.
        read_frame_member(open_.back(), key, text);
        if (key == "type" && text == "create") tree.frames.front().operation = Operation::either_create;
    }
}

void TreeReader::read_frame_member(const Open& in, std::string_view key, std::string_view text) {
    Frame& frame = entry_.tree.frames[in.frame];
    if (key == "from" || (key == "address" && in.place == Place::action)) {
        frame.from = from_hex<20>(text);
    } else if (key == "to" || key == "address" || key == "refundAddress") {
        // An older geth writes an empty text for a creation that failed.
        if (text.size() > 2) frame.to = from_hex<20>(text);
    } else if (key == "gas") {
        frame.gas = read_number(text);
    } else if (key == "gasUsed") {
        frame.gas_used = read_number(text);
    } else if (key == "input" || key == "init") {
        count_bytes(text.size() / 2);
        frame.input = read_bytes(text);
    } else if (key == "output" || key == "code") {
        count_bytes(text.size() / 2);
        frame.output = read_bytes(text);
    } else if (key == "value" || key == "balance") {
        frame.value = Uint256::from_hex(text);
    } else if (key == "type" || key == "callType" || key == "creationMethod") {
        if (const Operation named = operation_named(text); named != Operation::unknown) frame.operation = named;
    } else if (key == "error") {
        frame.error = excerpt(text);
    }
}

void TreeReader::read_log_member(std::string_view key, std::string_view text) {
    if (key == "address") log_.address = from_hex<20>(text);
    if (key == "data") data_ = read_bytes(text);
    if (key == "position") log_.position = read_number(text);
}

void TreeReader::end_nested_entry() {
    Frame& top = entry_.tree.frames.front();
    if (!entry_.error.empty()) {
        // Some nodes give each top frame bare, and its error is then the transaction's.
        if (top.operation == Operation::unknown || !top.from) refuse_for(entry_.error);
        top.error = excerpt(entry_.error);
    }
    if (!top.error.empty() && (says_no_state(top.error) || top.error.contains("timeout"))) refuse_for(top.error);
    entry_.tree.is_nested = true;
    take_(entry_.tree);
}

void TreeReader::end_listed_entry() {
    CallTree& own = entry_.tree;
    Frame& frame = own.frames.front();
    if (frame.operation == Operation::reward) return;
    const std::vector<uint64_t>& address = entry_.address;
    if (address.size() > deepest_frame || own.frames.size() > 1)
        throw BadData("calls are nested over {} deep, or in two ways", deepest_frame);
    if (address.empty()) {
        end_listed_tree();
        std::tie(listed_.transaction_hash, listed_.transaction_index, listed_.block_hash) =
            std::tie(own.transaction_hash, own.transaction_index, own.block_hash);
    } else {
        close_parents_below(address.size());
        if (parents_.size() == address.size()) ++parents_.back().children;
        const auto is_last_child = [](const Parent& parent, uint64_t index) { return index + 1 == parent.children; };
        if (!std::ranges::equal(parents_, address, is_last_child) || own.transaction_hash != listed_.transaction_hash ||
            own.block_hash != listed_.block_hash)
            throw BadData("the frame at [{}] is out of place", excerpt(fmt::to_string(fmt::join(address, ","))));
    }
    frame.depth = static_cast<uint32_t>(address.size());
    if (!entry_.error.empty()) frame.error = excerpt(entry_.error);
    if (frame.error.contains("timeout")) refuse_for(frame.error);
    listed_bytes_ += entry_.bytes - address.size() * sizeof(uint64_t);
    listed_.frames.push_back(std::move(frame));
    parents_.push_back({entry_.subtraces});
}

void TreeReader::close_parents_below(size_t depth) {
    for (; parents_.size() > depth; parents_.pop_back()) {
        const auto [subtraces, children] = parents_.back();
        if (subtraces.value_or(children) != children)
            throw BadData("a frame has {} of its {} subtraces", children, *subtraces);
    }
}

void TreeReader::end_listed_tree() {
    close_parents_below(0);
    if (!listed_.frames.empty()) take_(listed_);
    listed_ = {};
    listed_bytes_ = 0;
}

void TreeReader::finish() {
    if (!has_result_) throw BadData("the reply has no list of traces");
    end_listed_tree();
}

}  // namespace chainkeep::execution
