#include "engine/pipeline.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "engine/raw_replay.hpp"
#include "engine/writer.hpp"

namespace chainkeep {
namespace {

/// Writes the records that `produce` gives, and commits them with the edges that it returns.
void write(const Pipeline& pipeline, const Job& job, const std::function<Edges(const RecordVisitor&)>& produce) {
    const LoaderInfo& info = pipeline.loader.info();
    const auto checkpoint = pipeline.store.checkpoint(info.name);
    JobWriter writer(pipeline.store, pipeline.loader, job);
    ExecutionHashes finalized;
    const Edges edges = produce([&](Record& record) {
        writer.add(record);
        const auto block = record.execution_block();
        if (block && checkpoint && record.link().position <= checkpoint->finalized)
            finalized.emplace(block->number, block->hash);
    });
    pipeline.layers.commit_if_agreed(info.layer, finalized, [&] { writer.commit(edges); });
}

}  // namespace

std::optional<Job> Pipeline::plan(const Goal& goal, Range piece) const {
    if (piece.empty()) return std::nullopt;
    return plan_job(goal, piece, store.spans(loader.info().name, cells_over(piece, chunk_size)));
}

void Pipeline::run(Job job, OnConflict on_conflict, const Effort& effort) const {
    if (job.from == Job::From::raw_table) return derive(job, effort);
    // No more than a neighbour on each side: a node on another chain must not rewrite the whole store.
    const Range reach{job.range.begin - std::min(job.range.begin, chunk_size), job.range.end + chunk_size};
    for (Retry tries(effort, source->endpoint_count());;) {
        try {
            return fetch(job, tries.failures(), effort);
        } catch (const LinkConflict& conflict) {
            if (on_conflict == OnConflict::refuse && (job.reorg || !conflict.only_payloads)) throw;
            if (!reach.contains(conflict.neighbour)) {
                tries.after_failure(conflict.what());
                continue;
            }
            // Either side may be the wrong one, so both are fetched again, as one chain and for one commit.
            job = refetch(job.scope, job.range.hull(conflict.neighbour));
            log::warning("{}; fetching {} again", conflict.what(), describe(store.layer(), job.range));
        } catch (const Retryable& error) {
            tries.after_failure(error.what());
        }
    }
}

Work Pipeline::work(const Goal& goal) const {
    return {store,
            loader.info(),
            workers,
            chunk_size,
            [this, goal](Range piece) { return plan(goal, piece); },
            [this](const Job& job, const Effort& effort) {
                run(job, OnConflict::fetch_both, effort);
                return job.range.end;
            }};
}

void Pipeline::derive(const Job& job, const Effort& effort) const {
    if (!std::ranges::any_of(job.basis, [](const Span& span) { return span.scope.raw; })) {
        throw GaveUp("they were synced with --no-raw, so only sync can derive them again");
    }
    try {
        write(*this, job, [&](const RecordVisitor& visit) {
            return replay_raw(store, loader, job.input, job.edges, job.range, visit, effort.stop);
        });
    } catch (const BadData& damage) {
        if (completed_within(store.spans(loader.info().name, job.range), job.range) != job.basis) throw StaleBasis();
        if (source == nullptr) throw GaveUp("{}; sync will fetch it again", damage.what());
        log::warning("{}; fetching it again", damage.what());
        run(refetch(job.scope, job.range), OnConflict::refuse, effort);
    }
}

void Pipeline::fetch(const Job& job, size_t attempt, const Effort& effort) const {
    write(*this, job, [&](const RecordVisitor& visit) {
        const auto ancestor = job.reorg ? job.reorg->ancestor : std::nullopt;
        if (job.range.empty()) return Edges{ancestor.value_or(Hash{})};
        const Edges edges = source->fetch(job.range, attempt, visit, effort);
        // A cut through a span has no stored edge to be checked against.
        const bool cuts =
            std::ranges::any_of(job.basis, [&](const Span& span) { return span.range.begin < job.range.begin; });
        if (job.reorg && cuts && edges.parent != ancestor) throw StaleBasis();
        return edges;
    });
}

Job Pipeline::refetch(const Scope& wanted, Range range) const {
    return plan_refetch(wanted, range, store.spans(loader.info().name, cells_over(range, chunk_size)));
}

}  // namespace chainkeep
