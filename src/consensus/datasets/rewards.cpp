#include "consensus/datasets/all.hpp"
#include "consensus/reward_checks.hpp"

namespace chainkeep::consensus {
namespace {

using Row = const SubjectItem<Json>&;

const auto raw = raw_table("rewards");

const auto table = slot_table<Subject, Json>(
    "rewards", "What each block earned its proposer on the consensus layer, in gwei, from Altair.", {},
    {
        {"proposer_index", "The proposer.", [](Row r) { return r.block.block().proposer_index; }},
        {"total", "The sum of the other four.", [](Row r) { return r.item.read("total", parse_uint64); }},
        {"attestations", "For the votes that it included.",
         [](Row r) { return r.item.read("attestations", parse_uint64); }},
        {"sync_aggregate", "For the sync committee's signatures.",
         [](Row r) { return r.item.read("sync_aggregate", parse_uint64); }},
        {"proposer_slashings", "For reporting proposers.",
         [](Row r) { return r.item.read("proposer_slashings", parse_uint64); }},
        {"attester_slashings", "For reporting attesters.",
         [](Row r) { return r.item.read("attester_slashings", parse_uint64); }},
    },
    {"proposer_index"});

/// By root, so that the answer cannot be about another branch.
std::vector<Request> requests(const Subject& subject) {
    return {{"/eth/v1/beacon/rewards/blocks/" + to_hex(subject.block().root)}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    if (data.read("proposer_index", parse_uint64) != subject.block().proposer_index)
        throw BadData("it names another proposer than the block does");
    check_block_reward(subject.block(), data);
    batch.add(table, {subject, data, 0});
}

}  // namespace

const Dataset& rewards() {
    static const Dataset dataset{
        .info = {.name = "rewards", .version = 1, .raw = &raw, .derived = {&table}, .inputs = {"blocks"}},
        .since = Fork::altair,
        .cadence = Cadence::each_block,
        .operations = {"proposer_slashings", "attester_slashings"},
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
