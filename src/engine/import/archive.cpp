#include "engine/import/archive.hpp"

#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {

std::vector<Imported> import_archive(Indexer& indexer, clickhouse::Archive& archive, const Target& target,
                                     const RetryBudget& budget) {
    const Range chain = archive.slots_of(indexer.chain().info().raw->name);
    std::vector<Imported> results;
    Failures failures;
    for (const Loader* loader : target.loaders) {
        Range offered = loader->info().raw != nullptr ? archive.slots_of(loader->info().raw->name) : Range{};
        // The positions between two rows of a sparse loader need no reply.
        if (!offered.empty() && !chain.empty() && loader->longest_silence() > 0) offered = offered.hull(chain);
        offered = offered.clip(target.bounds.range()).clip(indexer.chain().supported());
        if (offered.empty()) continue;

        const auto work = [&](const Job& job) {
            const auto* fetched = loader->as<FetchedLoader>();
            return fetched != nullptr ? import_archived_replies(indexer, *fetched, archive, job)
                                      : import_archived_blocks(indexer, archive, job);
        };
        // beacon-indexer's replies are large and come from a server, so one chunk is worth its commit.
        ImportRunner runner(indexer, Goal(indexer, *loader), work, /*least_seconds_a_job=*/0);
        failures.collect([&] { fill(runner, offered, budget); }, loader->name());
        results.emplace_back(indexer.store, loader->info(), RangeSet(offered));
    }
    failures.collect([&] { fill_others(indexer, {all_positions}, budget); });
    failures.throw_if_any();
    return results;
}

}  // namespace chainkeep
