#include "engine/pipeline.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "engine/datasets.hpp"
#include "engine/run/raw_replay.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/run/writer.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep {
namespace {

struct Fetched {
    Hash hash;
    Hash last_payload;
};

/// The stored positions whose blocks, or the status of whose payload, a fetch has found to be otherwise.
Range changed_by(const Pipeline& pipeline, const Job& job, const std::map<Position, Fetched>& fetched,
                 const Hash& parent) {
    RangeSet changed(job.changes);
    for (const Span& span : job.basis) {
        if (job.reorg || span.stage != Stage::load) continue;
        const auto end = fetched.lower_bound(span.range.end);
        const auto last = end == fetched.begin() ? fetched.end() : std::prev(end);
        if ((last == fetched.end() ? parent : last->second.hash) != span.edges.last) {
            const auto stored = stored_hashes(pipeline.store, pipeline.loader.info(), span.range);
            Position first = span.range.begin;
            for (const auto& [position, hash] : stored) {
                if (fetched.contains(position) && fetched.at(position).hash == hash) first = position + 1;
            }
            changed.add({first, span.range.end});
        }
        const PayloadEdges now{.parent = last == fetched.end() ? Hash{} : last->second.last_payload};
        if (last != fetched.end() && span.range.contains(last->first) && !span.edges.payloads.leads_to(now))
            changed.add({last->first, span.range.end});
    }
    return changed.hull();
}

Position unfinalized_from(const ChainView& view) {
    if (view.finalized) return view.settled_end();
    return view.awaits_finality() ? 0 : no_end;
}

}  // namespace

void Pipeline::write(const Job& job, const std::stop_token& stop,
                     const std::function<Edges(const RecordVisitor&)>& produce) const {
    const LoaderInfo& info = loader.info();
    const auto checkpoint = store.checkpoint(info.name);
    // Read before the fetch, whose endpoints have finalized at least as much.
    const Position unfinalized =
        job.from == Job::From::node && source != nullptr ? unfinalized_from(source->view()) : no_end;
    JobWriter writer(store, loader, job);
    ExecutionHashes finalized;
    std::map<Position, Fetched> fetched;
    const bool may_change_blocks = datasets != nullptr && job.from == Job::From::node;
    const Edges edges = produce([&](Record& record) {
        writer.add(record);
        const Link link = record.link();
        if (may_change_blocks) fetched[link.position] = {link.hash, record.payload_edges().last};
        const auto block = record.execution_block();
        if (block && checkpoint && link.position <= checkpoint->finalized)
            finalized.emplace(block->number, block->hash);
    });
    Commit commit = writer.finish(edges);
    commit.unfinalized_from = unfinalized;
    const Range changed = may_change_blocks ? changed_by(*this, job, fetched, edges.parent) : Range{};
    layers.commit_if_agreed(info.layer, finalized, [&] {
        if (changed.empty()) return writer.commit(commit);
        // What hangs on the old blocks goes before they do, so that a kill in between leaves it absent and not wrong.
        // A node may not have it any more, so it goes only for a commit that fits.
        book(commit, std::bind_front(&Store::spans, &store, info.name), checkpoint, chunk_size);
        const auto held = datasets->roll_back(changed, stop);
        writer.commit(commit);
    });
}

std::optional<Job> Pipeline::plan(const Goal& goal, Range piece) const {
    if (piece.empty()) return std::nullopt;
    return plan_job(goal, piece, store.spans(loader.info().name, cells_over(piece, chunk_size)));
}

void Pipeline::run(Job job, OnConflict on_conflict, const RetryBudget& budget) const {
    if (job.from == Job::From::raw_table) return derive(job, budget);
    // No more than a neighbour on each side: a node on another chain must not rewrite the whole store.
    const uint64_t margin = std::max(chunk_size, most_loose_orphans);
    const Range reach{back_from(job.range.begin, margin), job.range.end + margin};
    for (Retry tries(budget, source->endpoint_count());;) {
        try {
            return fetch(job, tries.failures(), budget);
        } catch (const LinkConflict& conflict) {
            if (on_conflict == OnConflict::refuse && (job.reorg || !conflict.only_payloads)) throw;
            if (!conflict.only_payloads) metrics::note_failed_check();
            if (!reach.overlaps(conflict.neighbour)) {
                tries.after_failure(conflict.what());
                continue;
            }
            // Either side may be the wrong one, so both are fetched again, as one chain and for one commit.
            job = refetch(job.scope, job.range.hull(conflict.neighbour));
            job.ends_range = true;
            log::warning("{}; fetching {} again", conflict.what(), describe(store.layer(), job.range));
        } catch (const BehindFinality& conflict) {
            tries.after_failure(conflict);
        } catch (const Retryable& error) {
            tries.after_failure(error);
        }
    }
}

Work Pipeline::work(const Goal& goal) const {
    return {store,
            loader.info(),
            workers,
            chunk_size,
            [this, goal](Range piece) { return plan(goal, piece); },
            [this](const Job& job, const RetryBudget& budget) {
                run(job, OnConflict::fetch_both, budget);
                return job.range.end;
            },
            source != nullptr ? source->round_trip_seconds() : 0};
}

void Pipeline::derive(const Job& job, const RetryBudget& budget) const {
    if (!std::ranges::any_of(job.basis, [](const Span& span) { return span.scope.raw; })) {
        throw GaveUp("they were synced with --no-raw, so only sync can derive them again");
    }
    try {
        write(job, budget.stop, [&](const RecordVisitor& visit) {
            return replay_raw(store, loader, job.input, job.edges, job.range, visit, budget.stop);
        });
    } catch (const BadData& damage) {
        if (job.audit != nullptr) throw;
        if (completed_within(store.spans(loader.info().name, job.range), job.range) != job.basis) throw StaleBasis();
        metrics::note_failed_check();
        if (source == nullptr) throw GaveUp("{}; sync or maintain fix will fetch it again", damage.what());
        log::warning("{}; fetching it again", damage.what());
        run(refetch(job.scope, job.range), OnConflict::refuse, budget);
    }
}

void Pipeline::fetch(const Job& job, size_t attempt, const RetryBudget& budget) const {
    write(job, budget.stop, [&](const RecordVisitor& visit) {
        const auto ancestor = job.reorg ? job.reorg->ancestor : std::nullopt;
        if (job.range.empty()) return Edges{ancestor.value_or(Hash{})};
        const Range next{job.range.end, job.range.end + 1};
        const bool is_open =
            job.reorg || (job.ends_range && completed(store, loader.info().name, Stage::load, next).empty());
        const Edges edges = source->fetch(job.range, is_open ? Tie::far : Tie::near, attempt, visit, budget);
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
