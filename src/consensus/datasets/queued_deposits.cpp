#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

using Row = const SubjectItem<Json>&;

const auto raw = raw_table("queued_deposits");

const auto table = slot_table<Subject, Json>(
    "queued_deposits", "The deposits that wait in the state of each UTC day's last slot, from Electra.", {"position"},
    {
        {"position", "Its place in the queue.", [](Row r) { return r.index; }},
        {"pubkey", "The validator's key.", [](Row r) { return r.item.read("pubkey", from_hex<48>); }},
        {"amount", "In gwei.", [](Row r) { return unbounded(r.item.read("amount", parse_uint64)); }},
    });

std::vector<Request> requests(const Subject& subject) {
    return {{fmt::format("/eth/v1/beacon/states/{}/pending_deposits", subject.position)}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    uint64_t position = 0;
    for (const Json& item : data.items()) within(position, [&] { batch.add(table, {subject, item, position++}); });
}

}  // namespace

const Dataset& queued_deposits() {
    static const Dataset dataset{
        .info = {.name = "queued_deposits", .version = 1, .raw = &raw, .derived = {&table}},
        .since = Fork::electra,
        .cadence = Cadence::each_day,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
