#include <map>

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

using Members = std::vector<uint64_t>;
using Row = const SubjectItem<Members>&;

const auto raw = raw_table("committees");

const auto table = slot_table<Subject, Members>(
    "committees", "Who was to vote in each slot.", {"committee_index"},
    {
        {"committee_index", "The committee, within its slot.", [](Row r) { return r.index; }},
        {"epoch", "Its epoch.", [](Row r) { return r.block.epoch(); }},
        {"validators", "Its members, in the order of an attestation's bits.", [](Row r) { return std::span(r.item); }},
    });

std::vector<Request> requests(const Subject& subject) {
    return {{fmt::format("/eth/v1/beacon/states/{}/committees?epoch={}", subject.position, subject.epoch())}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    std::map<std::pair<Position, uint64_t>, Json> committees;
    for (const Json& item : data.items())
        committees.emplace(std::pair(item.read("slot", parse_uint64), item.read("index", parse_uint64)), item);
    // Every slot of an epoch has the same number of them.
    const uint64_t slots = subject.spec.slots_per_epoch();
    const uint64_t count = committees.size() / slots;
    if (count == 0 || count * slots != committees.size())
        throw BadData("{} committees do not fill an epoch", committees.size());
    for (const auto& [place, item] : committees) {
        const auto [slot, index] = place;
        if (slot / slots != subject.epoch() || index >= count)
            throw BadData("slot {} has no committee {} in this epoch", slot, index);
        batch.add(table, {subject.at(slot), parse_indexes(item["validators"]), index});
    }
}

}  // namespace

const Dataset& committees() {
    static const Dataset dataset{
        .info = {.name = "committees", .version = 1, .raw = &raw, .derived = {&table}},
        .cadence = Cadence::each_epoch,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
