#include "consensus/blocks/loader.hpp"
#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

struct Seat {
    uint64_t validator_index;
    bool participated;
};

using Row = const SubjectItem<Seat>&;

const auto table = slot_table<Subject, Seat>(
    "sync_participation", "Whether each member of the sync committee signed in each block, from Altair.",
    {"committee_position"},
    {
        {"committee_position", "The seat.", [](Row r) { return r.index; }},
        {"validator_index", "Who has it.", [](Row r) { return r.item.validator_index; }},
        {"participated", "Whether the block has its signature.", [](Row r) { return r.item.participated; }},
    },
    {"validator_index"});

/// It goes by epoch, as the committee's table does.
void derive(const Subject& subject, Position /*previous*/, const TableScan& scan, Batch& batch) {
    std::vector<uint64_t> members;
    scan(sync_committees().info.table("sync_committees"), {subject.position, subject.position + 1},
         [&](const StoredRow& row) { members = row.numbers("validators"); });
    const Range epoch{subject.position, subject.position + subject.spec.slots_per_epoch()};
    scan(blocks_info().table("sync_aggregates").select({"sync_committee_bits"}), epoch, [&](const StoredRow& row) {
        Arena arena;
        const ByteView bits = read_hex(row.text("sync_committee_bits"), arena);
        if (bits.size() != (members.size() + 7) / 8)
            throw BadData("sync_committees does not fit the block of slot {}", row.number("slot"));
        const Subject block = subject.at(row.number("slot"));
        for (uint64_t seat = 0; seat < members.size(); ++seat) {
            if (subject.validators.keeps(members[seat]))
                batch.add(table, {block, {members[seat], ssz::bit_at(bits, seat)}, seat});
        }
    });
}

}  // namespace

const Dataset& sync_participation() {
    static const Dataset dataset{
        .info = {.name = "sync_participation",
                 .version = 1,
                 .derived = {&table},
                 .inputs = {"blocks", "sync_committees"}},
        .since = Fork::altair,
        .cadence = Cadence::each_epoch,
        .epochs_spanned = 1,
        .narrows = true,
        .derive = derive,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
