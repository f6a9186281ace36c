#include "engine/import/import.hpp"

#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {
namespace {

using clickhouse::Archive;

/// A runner with the archive in place of its node.
class ArchiveRunner : public Runner {
  public:
    ArchiveRunner(Indexer& of, const Goal& toward, Archive& archive) : Runner(of, toward), archive_(archive) {}

  protected:
    Position fetch(const Job& job, const RetryBudget& budget) override {
        const auto* fetched = goal.loader.as<FetchedLoader>();
        for (Retry tries(budget, /*ways=*/1);;) {
            try {
                return fetched != nullptr ? import_replies(indexer, *fetched, archive_, job)
                                          : import_blocks(indexer, archive_, job);
            } catch (const Retryable& error) {
                tries.after_failure(error);
            }
        }
    }

  private:
    Archive& archive_;
};

}  // namespace

std::vector<Imported> import(Indexer& indexer, Archive& archive, const Target& target, const RetryBudget& budget) {
    const Range chain = archive.slots_of(indexer.chain().info().raw->name);
    std::vector<Imported> results;
    Failures failures;
    for (const Loader* loader : target.loaders) {
        Range offered = loader->info().raw != nullptr ? archive.slots_of(loader->info().raw->name) : Range{};
        // The positions between two rows of a sparse loader need no reply.
        if (!offered.empty() && !chain.empty() && loader->longest_silence() > 0) offered = offered.hull(chain);
        offered = offered.clip(target.bounds.range()).clip(indexer.chain().supported());
        if (offered.empty()) continue;

        Goal goal(indexer, *loader, no_end, OnUnavailable::retry);
        goal.has_source = true;
        ArchiveRunner runner(indexer, goal, archive);
        failures.collect([&] { fill(runner, offered, budget); }, loader->name());
        RangeSet holes(offered);
        holes.remove(indexer.store.coverage().completed(loader->name(), Stage::load));
        results.push_back({&loader->info(), offered, std::move(holes)});
    }
    failures.collect([&] { fill_others(indexer, {all_positions}, budget); });
    failures.throw_if_any();
    return results;
}

}  // namespace chainkeep
