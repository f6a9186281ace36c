#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

using Members = std::vector<uint64_t>;
using Row = const SubjectItem<Members>&;

const auto raw = raw_table("sync_committees");

const auto table = slot_table<Subject, Members>(
    "sync_committees", "The sync committee of each epoch, from Altair.", {},
    {
        {"epoch", "The epoch; `slot` is its first.", [](Row r) { return r.block.epoch(); }},
        {"period", "The period for which the committee stays the same.",
         [](Row r) { return r.block.epoch() / r.block.spec.epochs_per_sync_period(); }},
        {"validators", "Who has each seat; a validator may have several.", [](Row r) { return std::span(r.item); }},
    });

/// An epoch's own state is asked, as a node that keeps no old states has not that of the period's start.
std::vector<Request> requests(const Subject& subject) {
    return {{fmt::format("/eth/v1/beacon/states/{}/sync_committees?epoch={}", subject.position, subject.epoch())}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    const Members members = parse_indexes(data["validators"]);
    const uint64_t seats = subject.spec.preset_at(subject.slot()).sync_committee_size;
    if (members.size() != seats) throw BadData("it has {} of {} seats", members.size(), seats);
    batch.add(table, {subject, members, 0});
}

}  // namespace

const Dataset& sync_committees() {
    static const Dataset dataset{
        .info = {.name = "sync_committees", .version = 1, .raw = &raw, .derived = {&table}},
        .since = Fork::altair,
        .cadence = Cadence::each_epoch,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
