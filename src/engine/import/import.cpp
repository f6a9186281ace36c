#include "engine/import/import.hpp"

#include "engine/catalog.hpp"
#include "engine/datasets.hpp"
#include "engine/run/failures.hpp"

namespace chainkeep {
namespace {

using clickhouse::Archive;

/// `work`, with `from_archive` in place of its node.
Work with_archive(Work work, const std::function<Position(const Job&)>& from_archive) {
    work.run = [from_archive, own = work.run](const Job& job, const RetryBudget& budget) {
        if (job.from == Job::From::raw_table) return own(job, budget);
        for (Retry tries(budget, /*ways=*/1);;) {
            try {
                return from_archive(job);
            } catch (const Retryable& error) {
                tries.after_failure(error);
            }
        }
    };
    return work;
}

}  // namespace

std::vector<Imported> import(const Pipeline& pipeline, Archive& archive, const Target& target, Progress& progress,
                             const RetryBudget& budget) {
    Store& store = pipeline.store;
    Datasets& datasets = *pipeline.datasets;
    const LoaderInfo& blocks = pipeline.loader.info();
    const Range chain = archive.slots_of(blocks.raw->name);
    // beacon-indexer keeps no envelopes, without which a block of Gloas is not whole.
    const Range range = target.bounds.range()
                            .clip(pipeline.loader.supported())
                            .clip({0, datasets.spec().start_of(consensus::Fork::gloas)});
    std::vector<Imported> results;
    Failures failures;
    for (const LoaderInfo* loader : target.loaders) {
        Range offered = loader->raw != nullptr ? archive.slots_of(loader->raw->name) : Range{};
        if (offered.empty()) continue;
        const consensus::Dataset* dataset = dataset_of(*loader);
        // The slots between two snapshots need no reply.
        if (dataset != nullptr && dataset->cadence == consensus::Cadence::snapshots && !chain.empty())
            offered = offered.hull(chain);
        offered = offered.clip(range);
        if (offered.empty()) continue;
        failures.collect(loader->name, [&] {
            if (dataset == nullptr) {
                Goal goal = pipeline.goal(/*retry_unavailable=*/true);
                goal.has_node = true;
                const auto from_archive = [&](const Job& job) { return import_blocks(pipeline, archive, job); };
                return backfill(with_archive(pipeline.work(goal), from_archive), due_ranges(store, goal, offered),
                                progress, budget);
            }
            DatasetPlan plan = datasets.plan_of(*dataset, no_end, /*retry_unavailable=*/true);
            plan.has_node = true;
            const DatasetJobs jobs{plan, nullptr};
            const auto from_archive = [&](const Job& job) { return import_replies(plan, archive, job); };
            backfill(with_archive(datasets.work_of(jobs), from_archive), plan.due(offered), datasets.progress, budget);
        });
        RangeSet holes(offered);
        holes.remove(report(store, *loader).loaded);
        results.push_back({loader, offered, std::move(holes)});
    }
    failures.throw_if_any();
    return results;
}

}  // namespace chainkeep
