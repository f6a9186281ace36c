#include "engine/subjects.hpp"

#include "engine/run/stored_chain.hpp"

namespace chainkeep {

using consensus::Cadence;
using consensus::Subject;

Subjects::Subjects(const DatasetPlan& plan, Range range, const Scope& scope) {
    const consensus::Dataset& dataset = plan.dataset;
    const uint64_t span = std::max(dataset.unit(plan.spec), dataset.reach(plan.spec) + 1);
    if (dataset.cadence == Cadence::each_block || dataset.cadence == Cadence::each_epoch)
        blocks = stored_blocks(plan.store, plan.spec, {range.begin, range.end + span - dataset.unit(plan.spec)},
                               dataset.operations);
    for (const Position position : positions(plan, range, scope)) {
        const auto from = [&](Position slot) {
            return std::ranges::lower_bound(blocks, slot, {}, &consensus::BlockFacts::slot);
        };
        const Subject subject{
            position, plan.spec, plan.filters.of(scope.validators), {from(position), from(position + span)}};
        if (!dataset.asks_a_node() || !dataset.requests(subject).empty()) list.push_back(subject);
    }
}

std::vector<Position> Subjects::positions(const DatasetPlan& plan, Range range, const Scope& scope) const {
    if (plan.dataset.cadence == Cadence::snapshots) return snapshot_slots(range, scope.snapshots, plan.spec);
    std::vector<Position> found;
    if (plan.dataset.cadence == Cadence::each_block) {
        // Nobody proposed the genesis block, or was paid for it.
        for (const auto& block : blocks) {
            if (block.slot > 0) found.push_back(block.slot);
        }
    } else {
        for (Position slot = range.begin; slot < range.end; slot += plan.dataset.unit(plan.spec)) found.push_back(slot);
    }
    return found;
}

}  // namespace chainkeep
