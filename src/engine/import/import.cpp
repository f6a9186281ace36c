#include "engine/import/import.hpp"

#include "base/log.hpp"
#include "engine/run/chain_jobs.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {
namespace {

Goal with_source(Goal goal) {
    goal.has_source = true;
    goal.on_unavailable = OnUnavailable::retry;
    return goal;
}

}  // namespace

Imported::Imported(StateReader& store, const LoaderInfo& of, RangeSet in_source)
    : loader(&of), offered(std::move(in_source)), holes(offered) {
    holes.remove(store.coverage().completed(of.name, Stage::load));
}

void ImportFaults::add(const std::string& fault) {
    const std::scoped_lock lock(mutex_);
    if (!fault.empty() && told_.insert(fault).second) log::warning("{}", fault);
}

ImportRunner::ImportRunner(Indexer& of, Goal toward, Work work, double least_seconds_a_job)
    : Runner(of, with_source(std::move(toward))), work_(std::move(work)), least_seconds_a_job_(least_seconds_a_job) {}

Position ImportRunner::fetch(const Job& job, const RetryBudget& budget) {
    Job imported = job;
    std::get<Fetch>(imported.way).is_import = true;
    for (Retry tries(budget, /*ways=*/1);;) {
        try {
            return work_(imported);
        } catch (const Retryable& error) {
            tries.after_failure(error);
        }
    }
}

Position write_around_faults(Job job, const std::function<void(const Job&)>& write, ImportFaults& faults) {
    // Those were stored with less than is wanted now, and only a node may replace them.
    if (!job.basis.empty()) return job.range.end;
    for (;;) {
        try {
            write(job);
            return job.range.end;
        } catch (const Unusable& part) {
            faults.add(part.what());
            if (part.range.begin <= job.range.begin) return std::min(part.range.end, job.range.end);
            job = job.up_to(part.range.begin);
        }
    }
}

ImportRunner::Work reading_blocks(const Indexer& indexer, KeptBlocks& blocks, ImportFaults& faults,
                                  const std::stop_token& stop) {
    const auto write = [&indexer, &blocks, stop](const Job& job) {
        const auto leave_out = [&](const Error& cause) {
            // Only the chunk at fault is to be left out.
            if (const Position end = cell_of(job.range.begin, indexer.store.chunk_size()).end; end < job.range.end)
                return Unusable({end, job.range.end}, "");
            return Unusable(job.range, fmt::format("leaving out {}: {}", indexer.describe(job.range), cause.what()));
        };
        try {
            write_blocks(indexer, job, [&](const RecordVisitor& visit) {
                return blocks.read(job.range, [&](Record& record) {
                    throw_if_stopped(stop);
                    visit(record);
                });
            });
        } catch (const LinkConflict& with_stored) {
            throw leave_out(with_stored);
        } catch (const BadData& with_other_layer) {
            throw leave_out(with_other_layer);
        }
    };
    return [&blocks, &faults, write](const Job& job) {
        return write_around_faults(job.up_to(std::min(job.range.end, blocks.end_of_part(job.range.begin))), write,
                                   faults);
    };
}

void record_import(Indexer& indexer, const Loader& loader, const RangeSet& ranges) {
    Coverage after = indexer.store.coverage();
    const auto revives = indexer.scope.raw ? Ask::Revives::rows_and_raw : Ask::Revives::rows;
    for (const Range range : ranges.ranges()) {
        const Ask ask{loader.name(), range, range.end, revives};
        const Coverage without = after;
        record(ask, after);
        if (after != without) indexer.store.commit(ask);
    }
    const auto checkpoint = indexer.store.checkpoint(loader.name());
    if (!ranges.empty() && (!checkpoint || ranges.front().begin < checkpoint->start))
        indexer.store.commit(MoveStart{loader.name(), ranges.front().begin});
}

void import_blocks(Indexer& indexer, KeptBlocks& blocks, const RangeSet& offered, ImportFaults& faults,
                   const RetryBudget& budget) {
    record_import(indexer, indexer.chain(), offered);
    ImportRunner runner(indexer, Goal(indexer, indexer.chain()), reading_blocks(indexer, blocks, faults, budget.stop));
    Failures failures;
    for (const Range range : offered.ranges()) failures.collect([&] { fill(runner, range, budget); });
    failures.throw_if_any();
}

}  // namespace chainkeep
