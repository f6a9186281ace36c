#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

// The three queues of a state, from Electra. Their entries can be equal, so the position is the key.

using Row = const SubjectItem<Json>&;

struct Queue {
    Queue(std::string_view name, std::string_view meaning, Fields<SubjectItem<Json>> fields)
        : raw(raw_table(name)),
          table(slot_table<Subject, Json>(name, meaning, {"position"},
                                          {{"position", "Its place in the queue.", [](Row r) { return r.index; }}})) {
        table.add_fields(fields);
    }

    RawTable raw;
    TableOf<SubjectItem<Json>> table;
};

const Queue deposits{
    "pending_deposits",
    "The deposits that wait in the state of each slot.",
    {
        {"pubkey", "The validator's key.", [](Row r) { return r.item.read("pubkey", from_hex<48>); }},
        {"withdrawal_credentials", "Who may withdraw.",
         [](Row r) { return r.item.read("withdrawal_credentials", from_hex<32>); }},
        {"amount", "In gwei.", [](Row r) { return unbounded(r.item.read("amount", parse_uint64)); }},
        {"signature", "The validator's signature.", [](Row r) { return r.item.read("signature", from_hex<96>); }},
        {"deposit_slot", "The slot that brought it; 0 if no request did.",
         [](Row r) { return r.item.read("slot", parse_uint64); }},
    }};

const Queue withdrawals{
    "pending_partial_withdrawals",
    "The partial withdrawals that wait in the state of each slot.",
    {
        {"validator_index", "The validator.", [](Row r) { return r.item.read("validator_index", parse_uint64); }},
        {"amount", "In gwei.", [](Row r) { return r.item.read("amount", parse_uint64); }},
        {"withdrawable_epoch", "When it can be paid.",
         [](Row r) { return r.item.read("withdrawable_epoch", parse_uint64); }},
    }};

const Queue consolidations{
    "pending_consolidations",
    "The consolidations that wait in the state of each slot.",
    {
        {"source_index", "The validator that gives its balance.",
         [](Row r) { return r.item.read("source_index", parse_uint64); }},
        {"target_index", "The one that takes it.", [](Row r) { return r.item.read("target_index", parse_uint64); }},
    }};

/// A queue changes only as an epoch starts, or by what a block holds.
template <const Queue& Of>
bool is_unchanged(const Subject& subject, Json before) {
    if (subject.position % subject.spec.slots_per_epoch() == 0 || subject.spec.has_bids_at(subject.slot()))
        return false;
    if (subject.blocks.empty()) return true;
    const BlockContents& contents = *subject.block().contents;
    if (contents.requests > 0 || contents.operations.contains("deposits")) return false;
    // Each block pays out the withdrawals at the front that are due.
    return &Of != &withdrawals || before.items().empty() ||
           before.items().front().read("withdrawable_epoch", parse_uint64) > subject.epoch();
}

template <const Queue& Of>
const Dataset& queue_dataset() {
    static const Dataset dataset{
        .info = {.name = Of.table.name, .version = 1, .raw = &Of.raw, .derived = {&Of.table}},
        .since = Fork::electra,
        .cadence = Cadence::each_slot,
        .operations = {"deposits"},
        .requests = [](const Subject& subject) -> std::vector<Request> {
            return {{fmt::format("/eth/v1/beacon/states/{}/{}", subject.position, Of.table.name)}};
        },
        .is_unchanged = is_unchanged<Of>,
        .read =
            [](const Subject& subject, Json data, Batch& batch) {
                uint64_t position = 0;
                for (const Json& item : data.items())
                    within(position, [&] { batch.add(Of.table, {subject, item, position++}); });
            },
    };
    return dataset;
}

}  // namespace

const Dataset& pending_deposits() {
    return queue_dataset<deposits>();
}

const Dataset& pending_partial_withdrawals() {
    return queue_dataset<withdrawals>();
}

const Dataset& pending_consolidations() {
    return queue_dataset<consolidations>();
}

}  // namespace chainkeep::consensus
