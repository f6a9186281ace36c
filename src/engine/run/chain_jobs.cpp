#include "engine/run/chain_jobs.hpp"

#include "base/log.hpp"
#include "engine/run/sparse_chain.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

using EdgesByPosition = std::map<Position, Edges>;

/// The edges of each of `chunks`, from those of the blocks in them.
std::vector<Edges> edges_of_chunks(const std::vector<Range>& chunks, const EdgesByPosition& blocks, Hash parent) {
    std::vector<Edges> found;
    for (const Range chunk : chunks) {
        Edges& own = found.emplace_back(parent, parent);
        for (auto block = blocks.lower_bound(chunk.begin); block != blocks.lower_bound(chunk.end); ++block)
            own = own.then(block->second);
        parent = own.last;
    }
    return found;
}

/// The stored positions whose blocks, or what those carry on, a fetch has found to be otherwise.
Range changed_by(const Indexer& indexer, const Job& job, const EdgesByPosition& fetched, const Hash& parent) {
    const LoaderInfo& info = indexer.chain().info();
    RangeSet changed(job.fetch()->changes);
    for (const Span& span : job.basis) {
        if (job.fetch()->reorg || span.stage != Stage::load || info.is_sparse) continue;
        const auto end = fetched.lower_bound(span.range.end);
        const auto [last, now] = end == fetched.begin() ? std::pair(no_end, Edges{.last = parent})
                                                        : std::pair<Position, Edges>(*std::prev(end));
        if (now.last != span.edges.last) {
            Position first = span.range.begin;
            for (const auto& [position, hash] : stored_hashes(indexer.store, info, span.range)) {
                if (fetched.contains(position) && fetched.at(position).last == hash) first = position + 1;
            }
            changed.add({first, span.range.end});
        }
        if (span.range.contains(last) &&
            !info.links(span.edges, {.parent = span.edges.last, .carried_in = now.carried_out}))
            changed.add({last, span.range.end});
    }
    return changed.hull();
}

Position unfinalized_from(const ChainView& view) {
    if (view.finalized) return view.settled_end();
    return view.awaits_finality() ? 0 : no_end;
}

Edges ask_source(const Indexer& indexer, const Job& job, size_t attempt, const RecordVisitor& visit,
                 const RetryBudget& budget) {
    const auto& reorg = job.fetch()->reorg;
    const auto ancestor = reorg ? reorg->ancestor : std::nullopt;
    if (job.range.empty()) return {ancestor.value_or(Hash{})};
    // Where no neighbour will be linked to the last block, only the node's later headers can vouch for it.
    const bool is_open =
        reorg || (job.part_of.end <= job.range.end &&
                  !indexer.store.coverage().completed(indexer.chain().name(), Stage::load).contains(job.range.end));
    const Tie tie = is_open ? Tie::far : Tie::near;
    const Edges edges = indexer.chain().info().is_sparse
                            ? fetch_sparse(indexer, job, tie, attempt, visit, budget)
                            : indexer.source->fetch(job.range, tie, attempt, visit, budget);
    // A cut through a span has no stored edge to be checked against.
    const bool cuts =
        std::ranges::any_of(job.basis, [&](const Span& span) { return span.range.begin < job.range.begin; });
    if (reorg && cuts && edges.parent != ancestor) throw StaleBasis();
    return edges;
}

Position try_fetch(const Indexer& indexer, Job& job, size_t attempt, const RetryBudget& budget) {
    const auto write = [&] {
        return write_blocks(
            indexer, job, [&](const RecordVisitor& visit) { return ask_source(indexer, job, attempt, visit, budget); });
    };
    return indexer.chain().info().is_sparse ? write_sparse(indexer, job, write) : write();
}

}  // namespace

Position write_blocks(const Indexer& indexer, const Job& job,
                      const std::function<Edges(const RecordVisitor&)>& produce) {
    const ChainLoader& chain = indexer.chain();
    const auto checkpoint = indexer.store.checkpoint(chain.name());
    // Read before the fetch, whose endpoints have finalized at least as much.
    const bool is_from_node = job.fetch() != nullptr && indexer.source != nullptr;
    const Position unfinalized = is_from_node ? unfinalized_from(indexer.source->view()) : no_end;

    RowWriter writer(indexer, chain, job);
    Position next = job.range.begin;
    const auto advance_to = [&](Position position) {
        for (; next < position && job.scope.derived; ++next) chain.add_vacancy(writer.batch(), next);
        next = position + 1;
    };
    const uint64_t chunk_size = indexer.chunk_size_of(chain);
    EdgesByPosition blocks;
    SharedBlocks finalized;
    Edges edges = produce([&](Record& record) {
        const Position position = record.link().position;
        advance_to(position);
        record.add_rows(writer.batch(), job.scope);
        // Of a sparse chain's wide chunks, only the last block counts.
        if (chain.info().is_sparse) blocks.erase(blocks.lower_bound(cell_of(position, chunk_size).begin), blocks.end());
        blocks[position] = record.edges();
        const auto shared = record.shared_block();
        if (shared && checkpoint && position <= checkpoint->finalized) finalized.emplace(shared->number, shared->hash);
    });
    const Job done = job.fetch() != nullptr && job.fetch()->may_stop_early ? job.up_to(next) : job;
    advance_to(done.range.end);

    const auto of_chunks = edges_of_chunks(split_on_grid(done.range, chunk_size), blocks, edges.parent);
    for (const Edges& chunk : of_chunks) edges = edges.then(chunk);
    Replace replace = writer.replacement(done, edges, of_chunks);
    replace.unfinalized_from = unfinalized;
    if (job.fetch() != nullptr) replace.changed = changed_by(indexer, job, blocks, edges.parent);
    indexer.cross_check.commit_if_agreed(chain.info().layer, finalized, [&] { writer.commit(replace); });
    return done.range.end;
}

Position fetch_blocks(const Indexer& indexer, Job job, OnConflict on_conflict, const RetryBudget& budget) {
    // No more than a neighbour on each side: a node on another chain must not rewrite the whole store.
    const uint64_t margin = std::max(indexer.store.chunk_size(), most_loose_orphans);
    const Range reach{back_from(job.range.begin, margin), job.range.end + margin};
    for (Retry tries(budget, indexer.source != nullptr ? indexer.source->endpoint_count() : 1);;) {
        try {
            return try_fetch(indexer, job, tries.failures(), budget);
        } catch (const LinkConflict& conflict) {
            if (on_conflict == OnConflict::refuse && (job.fetch()->reorg || !conflict.blocks_link)) throw;
            if (!conflict.blocks_link) metrics::note_failed_check();
            if (!reach.overlaps(conflict.neighbour)) {
                tries.after_failure(conflict.what());
                continue;
            }
            // Either side may be the wrong one, so both are fetched again, as one chain and for one commit.
            Goal goal(indexer, indexer.chain());
            goal.set_scope(job.scope);
            const Range other = indexer.chain().info().is_sparse ? conflict.neighbour.clip(reach) : conflict.neighbour;
            job = plan_refetch(indexer.store, goal, job.range.hull(other));
            log::warning("{}; fetching {} again", conflict.what(), describe(indexer.store.layer(), job.range));
        } catch (const BehindFinality& conflict) {
            tries.after_failure(conflict);
        } catch (const KeptDamaged& damage) {
            log::warning("{}; fetching it again", damage.what());
            std::get<Fetch>(job.way).kept.reset();
        } catch (const Retryable& error) {
            tries.after_failure(error);
        }
    }
}

}  // namespace chainkeep
