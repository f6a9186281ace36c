#include <ranges>

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

using Row = const SubjectItem<Json>&;

/// Far more than the churn limit lets through in one epoch.
constexpr size_t most_kept = 1024;

const auto raw = raw_table("next_consolidations");

const auto table = slot_table<Subject, Json>(
    "next_consolidations", "The first 1,024 consolidations that wait at the end of each epoch, from Electra.",
    {"position"},
    {
        {"position", "Its place in the queue.", [](Row r) { return r.index; }},
        {"epoch", "The epoch; `slot` is its first.", [](Row r) { return r.block.epoch(); }},
        {"source_index", "The validator that gives its balance.",
         [](Row r) { return r.item.read("source_index", parse_uint64); }},
        {"target_index", "The one that takes it.", [](Row r) { return r.item.read("target_index", parse_uint64); }},
    });

std::vector<Request> requests(const Subject& subject) {
    const Position last = subject.position + subject.spec.slots_per_epoch() - 1;
    return {{fmt::format("/eth/v1/beacon/states/{}/pending_consolidations", last)}};
}

void read(const Subject& subject, Json data, Batch& batch) {
    uint64_t position = 0;
    for (const Json& item : data.items() | std::views::take(most_kept))
        within(position, [&] { batch.add(table, {subject, item, position++}); });
}

}  // namespace

const Dataset& next_consolidations() {
    static const Dataset dataset{
        .info = {.name = "next_consolidations", .version = 1, .raw = &raw, .derived = {&table}},
        .since = Fork::electra,
        .cadence = Cadence::each_epoch,
        .epochs_spanned = 1,
        .requests = requests,
        .read = read,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
