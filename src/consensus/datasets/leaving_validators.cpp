#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

/// The item is the API's entry, and the index is the validator's.
using Row = const SubjectItem<Json>&;

const auto raw = raw_table("leaving_validators", LongReplies::in_parts);
const auto raw_parts = raw_parts_table("raw_leaving_validator_parts");

const auto table = slot_table<Subject, Json>(
    "leaving_validators",
    "A validator at the end of an epoch in which it was slashed, of the epochs before and after its second penalty, "
    "and of the last epoch before it can withdraw. From Altair.",
    {"validator_index"},
    {
        {"validator_index", "Its index.", [](Row r) { return r.index; }},
        {"epoch", "The epoch; `slot` is its first.", [](Row r) { return r.block.epoch(); }},
        {"balance", "In gwei.", [](Row r) { return r.item.read("balance", parse_uint64); }},
        {"effective_balance", "The gwei that its votes weigh.",
         [](Row r) { return r.item["validator"].read("effective_balance", parse_uint64); }},
        {"slashed", "Whether it has been slashed.", [](Row r) { return r.item["validator"]["slashed"].boolean(); }},
        {"withdrawable_epoch", "When its balance is paid out.",
         [](Row r) { return unbounded(r.item["validator"].read("withdrawable_epoch", parse_uint64)); }},
    });

/// All are asked for, as another's validator may be consolidated into one of ours. They are a few thousand.
std::vector<Request> requests(const Subject& subject) {
    const std::string path =
        fmt::format("/eth/v1/beacon/states/{}/validators", subject.position + subject.spec.slots_per_epoch() - 1);
    return {{path + "?status=active_slashed&status=exited_slashed&status=exited_unslashed"},
            {path, R"({"ids":[],"statuses":["active_slashed","exited_slashed","exited_unslashed"]})"}};
}

void read_validator(const Subject& subject, uint64_t index, Json item, Batch& batch) {
    const uint64_t epochs_left = back_from(item["validator"].read("withdrawable_epoch", parse_uint64), subject.epoch());
    const uint64_t wait = subject.spec.slashing_epochs();
    const bool pays = epochs_left >= wait || epochs_left == wait / 2 || epochs_left + 1 == wait / 2;
    if (epochs_left == 1 || (pays && item["validator"]["slashed"].boolean())) batch.add(table, {subject, item, index});
}

}  // namespace

const Dataset& leaving_validators() {
    static const Dataset dataset{
        .info = {.name = "leaving_validators", .version = 1, .raw = &raw, .raw_parts = &raw_parts, .derived = {&table}},
        .since = Fork::altair,
        .cadence = Cadence::each_epoch,
        .epochs_spanned = 1,
        .requests = requests,
        .streamed = {.array = "data", .index_key = "index", .may_be_empty = true, .read = read_validator},
    };
    return dataset;
}

}  // namespace chainkeep::consensus
