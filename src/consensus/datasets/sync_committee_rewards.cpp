#include <map>

#include "consensus/datasets/all.hpp"
#include "consensus/reward_checks.hpp"

namespace chainkeep::consensus {
namespace {

using Row = const SubjectItem<int64_t>&;

const auto raw = raw_table("sync_committee_rewards");

const auto table = slot_table<Subject, int64_t>(
    "sync_committee_rewards", "What each member of the sync committee earned in each block, from Altair.",
    {"validator_index"},
    {
        {"validator_index", "The member.", [](Row r) { return r.index; }},
        {"reward", "In gwei, for all of its seats; negative if it did not sign.", [](Row r) { return r.item; }},
    },
    {"validator_index"});

/// The committee is small, so all of it is asked for, and no node has to know a filter's indexes.
std::vector<Request> requests(const Subject& subject) {
    return {{"/eth/v1/beacon/rewards/sync_committee/" + to_hex(subject.block().root), "[]"}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    std::map<uint64_t, int64_t> by_validator;
    for (const Json& item : data.items()) {
        int64_t& sum = by_validator[item.read("validator_index", parse_uint64)];
        if (__builtin_add_overflow(sum, item.read("reward", parse_int64), &sum))
            throw BadData("a validator's rewards do not fit 64 bits");
    }
    if (by_validator.empty()) throw BadData("the committee has no members");
    if (const auto& contents = subject.block().contents) {
        check_sync_rewards(by_validator, subject.spec.preset_at(subject.slot()).sync_committee_size,
                           contents->sync_signers);
    }
    for (const auto& [index, reward] : by_validator) {
        if (subject.validators.keeps(index)) batch.add(table, {subject, reward, index});
    }
}

}  // namespace

const Dataset& sync_committee_rewards() {
    static const Dataset dataset{
        .info =
            {.name = "sync_committee_rewards", .version = 1, .raw = &raw, .derived = {&table}, .inputs = {"blocks"}},
        .since = Fork::altair,
        .cadence = Cadence::each_block,
        .narrows = true,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
