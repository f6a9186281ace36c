#include "catalogue/stored_times.hpp"

#include "catalogue/network.hpp"

namespace chainkeep {
namespace {

/// The position after the last row that is older than `time`, or else the first of `stored`.
Position end_of_older(StoreReader& store, const Table& blocks, Range stored, Timestamp time) {
    const Table times = blocks.select({blocks.columns[1].name});
    return bisect(stored, [&](Position position) {
        const Rows next = store.search(times, {.range = {position, stored.end}, .limit = 1}).rows;
        return next.count == 0 || next.columns[1].number<int64_t>(0) / 1000 >= time.unix_seconds;
    });
}

}  // namespace

Position first_stored_from(StoreReader& store, const Catalogue& catalogue, Timestamp time) {
    if (store.layer() == Layer::consensus) return std::to_underlying(stored_spec(store).value().first_slot_from(time));
    const Coverage coverage = store.coverage();
    std::optional<Position> first;
    for (const Loader* loader : catalogue.loaders()) {
        const Range stored = coverage.completed(loader->name(), Stage::transform).hull();
        if (!loader->info().is_chain() || stored.empty()) continue;
        // A chain that has nothing so old says nothing of the blocks before its own.
        const Position end = end_of_older(store, *loader->info().derived.front(), stored, time);
        first = std::max(first.value_or(0), end > stored.begin ? end : 0);
    }
    if (!first)
        throw Error("the execution layer has no derived blocks to tell a date by; give a block's number instead");
    return *first;
}

}  // namespace chainkeep
