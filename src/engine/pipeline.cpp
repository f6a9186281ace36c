#include "engine/pipeline.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "engine/raw_replay.hpp"
#include "engine/writer.hpp"

namespace chainkeep {

std::string Pipeline::describe(Range range) const {
    return chainkeep::describe(loader.info().layer, range);
}

void Pipeline::run(const Job& job, const std::stop_token& stop) const {
    const bool from_node = job.from == Job::From::node;
    try {
        from_node ? fetch(job, stop) : derive(job, stop);
    } catch (const GaveUp& error) {
        record_undone(store, loader.info(), from_node ? Stage::load : Stage::transform, job.range, Status::failed,
                      error.what(), chunk_size);
        throw;
    }
}

void Pipeline::derive(const Job& job, const std::stop_token& stop) const {
    if (!std::ranges::any_of(job.basis, [](const Span& span) { return span.scope.raw; })) {
        throw GaveUp("they were synced with --no-raw, so only sync can derive them again");
    }
    try {
        JobWriter writer(store, loader, job, chunk_size);
        replay_raw(store, loader, job.range, job.edges, [&](Record& record) { writer.add(record); }, stop);
        writer.commit(job.edges);
    } catch (const BadData& damage) {
        if (completed_within(store.spans(loader.info().name, job.range), job.range) != job.basis) throw StaleBasis();
        if (source == nullptr) throw GaveUp("{}; sync will fetch it again", damage.what());
        log::warning("{}; fetching it again", damage.what());
        fetch(refetch(job.scope, job.range), stop);
    }
}

void Pipeline::fetch(Job job, const std::stop_token& stop) const {
    for (Retry tries = source->new_retry(stop);;) {
        try {
            JobWriter writer(store, loader, job, chunk_size);
            return writer.commit(
                source->fetch(job.range, tries.failures(), [&](Record& record) { writer.add(record); }, stop));
        } catch (const LinkConflict& conflict) {
            // Either side may be the wrong one, so both are fetched again, as one chain and for one commit.
            job = refetch(job.scope, job.range.hull(conflict.neighbour));
            log::warning("{}; fetching {} again", conflict.what(), describe(job.range));
        } catch (const Retryable& error) {
            tries.after_failure(error.what());
        }
    }
}

Job Pipeline::refetch(Scope wanted, Range range) const {
    const Range chunks = cell_of(range.begin, chunk_size).hull(cell_of(range.end - 1, chunk_size));
    return plan_refetch(wanted, range, store.spans(loader.info().name, chunks));
}

}  // namespace chainkeep
