#include <map>

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

using Row = const SubjectItem<Json>&;

const auto raw = raw_table("proposer_duties");

const auto table = slot_table<Subject, Json>(
    "proposer_duties", "Who was to propose in each slot. Join `slots` to see who missed.", {},
    {
        {"epoch", "Its epoch.", [](Row r) { return r.block.epoch(); }},
        {"validator_index", "The validator.", [](Row r) { return r.item.read("validator_index", parse_uint64); }},
        {"pubkey", "Its key.", [](Row r) { return r.item.read("pubkey", from_hex<48>); }},
    },
    {"validator_index"});

/// The first is deprecated, and older nodes lack the second. Their `data` is the same.
std::vector<Request> requests(const Subject& subject) {
    return {{fmt::format("/eth/v1/validator/duties/proposer/{}", subject.epoch())},
            {fmt::format("/eth/v2/validator/duties/proposer/{}", subject.epoch())}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    std::map<Position, Json> by_slot;
    for (const Json& item : data.items()) by_slot.emplace(item.read("slot", parse_uint64), item);
    // Nobody proposes the genesis block, whatever a node says of slot 0.
    for (const BlockFacts& block : subject.blocks) {
        if (block.slot == 0 || !by_slot.contains(block.slot) ||
            by_slot.at(block.slot).read("validator_index", parse_uint64) == block.proposer_index)
            continue;
        throw BadData("it names another proposer for slot {} than the block does", block.slot);
    }
    for (Position slot = subject.position; slot < subject.position + subject.spec.slots_per_epoch(); ++slot) {
        if (by_slot.contains(slot)) {
            batch.add(table, {subject.at(slot), by_slot.at(slot), 0});
        } else if (slot > 0) {
            throw BadData("slot {} has no proposer", slot);
        }
    }
}

}  // namespace

const Dataset& proposer_duties() {
    static const Dataset dataset{
        .info = {.name = "proposer_duties", .version = 1, .raw = &raw, .derived = {&table}},
        .cadence = Cadence::each_epoch,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
