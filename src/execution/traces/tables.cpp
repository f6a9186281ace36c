#include "execution/traces/tables.hpp"

#include "codec/hash.hpp"
#include "execution/traces/common_form.hpp"
#include "execution/traces/transfers.hpp"

namespace chainkeep::execution {
namespace {

struct PlacedFrame {
    uint64_t transaction_index;
    const Hash& transaction_hash;
    const CallTree& tree;
    uint64_t index;
    std::span<const uint64_t> address;

    const Frame& frame() const { return tree.frames[index]; }
};

struct PlacedTransfer : PlacedFrame {
    const NativeTransfer& transfer;
};

std::string_view kind_of(const Frame& frame) {
    if (frame.operation == Operation::selfdestruct) return "selfdestruct";
    return frame.is_creation() ? "create" : "call";
}

std::optional<std::string_view> instruction_of(const Frame& frame) {
    switch (frame.operation) {
        case Operation::call: return "call";
        case Operation::callcode: return "callcode";
        case Operation::delegatecall: return "delegatecall";
        case Operation::staticcall: return "staticcall";
        case Operation::create: return "create";
        case Operation::create2: return "create2";
        default: return std::nullopt;
    }
}

template <class Item>
TableOf<SubjectItem<Item>> frame_table(std::string_view name, std::string_view meaning, const std::string& last_key,
                                       std::vector<std::string> lookups, Fields<SubjectItem<Item>> fields) {
    using Row = const SubjectItem<Item>&;
    auto table = subject_table<Item>(
        name, meaning, {"transaction_index", last_key},
        {
            {"transaction_index", "Its transaction's position in the block.",
             [](Row r) { return r.item.transaction_index; }},
            {"transaction_hash", "Its transaction.", [](Row r) { return r.item.transaction_hash; }},
            {"trace_index",
             "The frame's position in its transaction, in the order that frames start. The top frame is 0.",
             [](Row r) { return r.item.index; }},
        });
    table.add_fields(fields);
    table.lookups = std::move(lookups);
    return table;
}

const auto& traces() {
    using Row = const SubjectItem<PlacedFrame>&;
    static const auto table = frame_table<PlacedFrame>(
        "traces",
        "Each call, creation and self-destruct, in the [form](traces.md#one-form-from-any-client) that all clients "
        "share.",
        "trace_index", {"from_address", "to_address"},
        {
            {"trace_address", "The way from the top frame to this one, as each frame's position among its caller's.",
             [](Row r) { return r.item.address; }},
            {"trace_type", "`call`, `create` or `selfdestruct`.", [](Row r) { return kind_of(r.item.frame()); }},
            {"call_type",
             "`call`, `callcode`, `delegatecall`, `staticcall`, `create` or `create2`; NULL for a self-destruct, or if "
             "the node does not tell.",
             [](Row r) { return instruction_of(r.item.frame()); }},
            {"from_address", "The account that the caller runs as.", [](Row r) { return *r.item.frame().from; }},
            {"to_address", "The callee, the new contract or the beneficiary; NULL for a creation that failed.",
             [](Row r) { return r.item.frame().to; }},
            {"value",
             "In wei; 0 for `delegatecall` and `staticcall`. NULL if the node does not tell it of a self-destruct that "
             "moves nothing.",
             [](Row r) { return r.item.frame().value; }},
            {"gas", "The gas that it was given; for the top frame, the transaction's.",
             [](Row r) { return unbounded(r.item.frame().gas); }},
            {"gas_used", "With the frames below it; for the top frame, the receipt's.",
             [](Row r) { return unbounded(r.item.frame().gas_used); }},
            {"input", "The call data, or the init code.", [](Row r) { return as_bytes(r.item.frame().input); }},
            {"output", "What it returned or reverted with, or the new code.",
             [](Row r) {
                 return r.item.frame().output.transform([](const std::string& bytes) { return as_bytes(bytes); });
             }},
            {"error", "Why this frame itself failed.",
             [](Row r) {
                 return r.item.frame().error.empty() ? std::nullopt
                                                     : std::optional<std::string_view>(r.item.frame().error);
             }},
            {"revert_reason", "The text of its `Error(string)`, or as in `panic 0x11`.",
             [](Row r) { return revert_reason(r.item.frame()); }},
            {"reverted", "Whether it, or any frame above it, failed.", [](Row r) { return r.item.frame().reverted; }},
        });
    return table;
}

const auto& native_transfers() {
    using Row = const SubjectItem<PlacedTransfer>&;
    static const auto table = frame_table<PlacedTransfer>(
        "native_transfers",
        "Each movement of ether by a frame that took effect. Fees, withdrawals and rewards are not among them.",
        "transfer_index", {"from_address", "to_address"},
        {
            {"transfer_index", "Its position among its transaction's.", [](Row r) { return r.index; }},
            {"transfer_type",
             "`call`, `create` or `selfdestruct`; or `burn`, for ether that is destroyed with a contract.",
             [](Row r) { return r.item.transfer.to ? kind_of(r.item.frame()) : "burn"; }},
            {"from_address", "The account that lost it.", [](Row r) { return r.item.transfer.from; }},
            {"to_address", "The account that got it; NULL for a burn.", [](Row r) { return r.item.transfer.to; }},
            {"value", "In wei, and never 0.", [](Row r) { return r.item.transfer.value; }},
        });
    return table;
}

const auto& contracts() {
    using Row = const SubjectItem<PlacedFrame>&;
    static const auto table = frame_table<PlacedFrame>(
        "contracts", "Each creation of a contract that took effect. The contract may have been destroyed since.",
        "trace_index", {"contract_address", "deployer", "factory"},
        {
            {"contract_address", "The new contract.", [](Row r) { return *r.item.frame().to; }},
            {"deployer", "The sender of the transaction.", [](Row r) { return *r.item.tree.frames.front().from; }},
            {"factory", "The contract that created it; NULL if the transaction itself did.",
             [](Row r) { return r.item.index > 0 ? r.item.frame().from : std::nullopt; }},
            {"code", "Its code. The init code is the frame's `input`.",
             [](Row r) { return as_bytes(*r.item.frame().output); }},
            {"code_hash", "The Keccak-256 of that.", [](Row r) { return keccak256(as_bytes(*r.item.frame().output)); }},
        });
    return table;
}

}  // namespace

Tables trace_tables() {
    return {&traces(), &native_transfers(), &contracts()};
}

void add_trace_rows(const TracedBlock& block, size_t transaction, const CallTree& tree, Batch& batch) {
    const Hash& hash = block.transactions[transaction].hash;
    std::vector<uint64_t> address;
    for (size_t index = 0; index < tree.frames.size(); ++index) {
        const Frame& frame = tree.frames[index];
        const bool has_elder_sibling = address.size() >= frame.depth && frame.depth > 0;
        address.resize(frame.depth);
        if (has_elder_sibling) ++address.back();

        const PlacedFrame placed{transaction, hash, tree, index, address};
        batch.add(traces(), {block.subject, placed, index});
        if (frame.is_creation() && !frame.reverted) batch.add(contracts(), {block.subject, placed, index});
        // A batch takes its rows to be of like sizes, and looks at its own only now and then.
        if (frame.input.size() + (frame.output ? frame.output->size() : 0) > Rows::full_bytes / 16)
            batch.pass_on_if_full(traces());
    }
    uint64_t count = 0;
    visit_transfers(tree, block.destruction, [&](const NativeTransfer& transfer) {
        batch.add(native_transfers(), {block.subject, {{transaction, hash, tree, transfer.frame}, transfer}, count++});
    });
}

}  // namespace chainkeep::execution
