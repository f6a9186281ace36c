#include <algorithm>
#include <map>

#include "consensus/blocks/loader.hpp"
#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

struct Duty {
    uint64_t validator_index = 0;
    uint32_t committee_index = 0;
    uint32_t committee_position = 0;
    /// 0 until the vote is included.
    uint32_t inclusion_delay = 0;
    bool target_correct = false;
    bool head_correct = false;
};

using Row = const SubjectItem<Duty>&;

template <class Value>
std::optional<Value> if_included(Row row, Value value) {
    return row.item.inclusion_delay > 0 ? std::optional(value) : std::nullopt;
}

const auto table = slot_table<Subject, Duty>(
    "attestation_duties",
    "Each validator's vote in each epoch, at the slot that it was due in. The last five columns are of its first "
    "inclusion.",
    {"validator_index"},
    {
        {"validator_index", "The validator.", [](Row r) { return r.item.validator_index; }},
        {"epoch", "The epoch.", [](Row r) { return r.block.epoch(); }},
        {"committee_index", "Its committee.", [](Row r) { return r.item.committee_index; }},
        {"committee_position", "Its place in that.", [](Row r) { return r.item.committee_position; }},
        {"included", "Whether any block has its vote.", [](Row r) { return r.item.inclusion_delay > 0; }},
        {"inclusion_slot", "The slot of the first that does.",
         [](Row r) { return if_included(r, r.block.position + r.item.inclusion_delay); }},
        {"inclusion_delay", "How many slots later that is; 1 at best.",
         [](Row r) { return if_included(r, r.item.inclusion_delay); }},
        {"source_correct", "Always true: a block may include no other vote.",
         [](Row r) { return if_included(r, true); }},
        {"target_correct", "Whether it named the epoch's first block, in time or not.",
         [](Row r) { return if_included(r, r.item.target_correct); }},
        {"head_correct", "Whether it named its slot's head, in time or not.",
         [](Row r) { return if_included(r, r.item.head_correct); }},
    },
    {"validator_index"});

/// The committees of one slot.
using Committees = std::vector<std::vector<Duty>>;

/// The last block at or before `slot`. There is one after it, or no vote would be included.
const Root& head_at(Position slot, std::span<const BlockFacts> blocks) {
    const auto next = std::ranges::upper_bound(blocks, slot, {}, &BlockFacts::slot);
    if (next == blocks.end()) throw BadData("blocks lacks the block that includes a vote of slot {}", slot);
    return next->parent_root;
}

/// From Electra an attestation names its committees by bits, and theirs are joined end to end.
std::vector<uint64_t> committees_of(const StoredRow& attestation) {
    if (attestation.is_null("committee_bits")) return {attestation.number("committee_index")};
    Arena arena;
    const ByteView bits = read_hex(attestation.text("committee_bits"), arena);
    std::vector<uint64_t> indexes;
    for (uint64_t index = 0; index < 8 * bits.size(); ++index) {
        if (ssz::bit_at(bits, index)) indexes.push_back(index);
    }
    return indexes;
}

void count_votes(const StoredRow& attestation, const Subject& epoch, Committees& committees) {
    const Position slot = attestation.number("attestation_slot");
    const auto misfit = [&] {
        return BadData("committees does not fit a vote in the block of slot {}", attestation.number("slot"));
    };
    const auto delay = static_cast<uint32_t>(attestation.number("slot") - slot);
    const bool target_correct = attestation.hash("target_root") == head_at(epoch.position, epoch.blocks);
    const bool head_correct = attestation.hash("beacon_block_root") == head_at(slot, epoch.blocks);
    Arena arena;
    const ByteView bits = read_hex(attestation.text("aggregation_bits"), arena);
    uint64_t next_bit = 0;
    for (const uint64_t index : committees_of(attestation)) {
        if (index >= committees.size() || next_bit + committees[index].size() > ssz::bit_count(bits)) throw misfit();
        for (Duty& duty : committees[index]) {
            if (!ssz::bit_at(bits, next_bit++) || duty.inclusion_delay > 0) continue;
            duty.inclusion_delay = delay;
            duty.target_correct = target_correct;
            duty.head_correct = head_correct;
        }
    }
    if (next_bit != ssz::bit_count(bits)) throw misfit();
}

void derive(const Subject& subject, Position /*previous*/, const TableScan& scan, Batch& batch) {
    const uint64_t slots = subject.spec.slots_per_epoch();
    std::map<Position, Committees> by_slot;
    scan(committees().info.table("committees"), {subject.position, subject.position + slots},
         [&](const StoredRow& row) {
             std::vector<Duty>& duties = by_slot[row.number("slot")].emplace_back();
             const auto index = static_cast<uint32_t>(row.number("committee_index"));
             for (const uint64_t validator : row.numbers("validators"))
                 duties.push_back({validator, index, static_cast<uint32_t>(duties.size())});
         });
    if (by_slot.size() != slots) throw BadData("committees lacks a slot of epoch {}", subject.epoch());

    const Table attestations = blocks_info()
                                   .table("attestations")
                                   .select({"attestation_slot", "committee_index", "committee_bits", "aggregation_bits",
                                            "beacon_block_root", "target_root"});
    scan(attestations, {subject.position, subject.position + 2 * slots}, [&](const StoredRow& row) {
        const auto due = by_slot.find(row.number("attestation_slot"));
        if (due != by_slot.end()) count_votes(row, subject, due->second);
    });

    for (const auto& [slot, slot_committees] : by_slot) {
        std::vector<Duty> duties;
        for (const auto& committee : slot_committees) duties.append_range(committee);
        std::erase_if(duties, [&](const Duty& duty) { return !subject.validators.keeps(duty.validator_index); });
        std::ranges::sort(duties, {}, &Duty::validator_index);
        for (const Duty& duty : duties) batch.add(table, {subject.at(slot), duty, 0});
    }
}

}  // namespace

const Dataset& attestation_duties() {
    static const Dataset dataset{
        .info = {.name = "attestation_duties", .version = 1, .derived = {&table}, .inputs = {"blocks", "committees"}},
        .cadence = Cadence::each_epoch,
        // A vote can be included until the next epoch ends.
        .epochs_spanned = 2,
        .narrows = true,
        .derive = derive,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
