#include "engine/run/chain_jobs.hpp"

#include "base/finishing.hpp"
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

/// Takes a job's records in order, and commits them.
class BlockWriter {
  public:
    BlockWriter(const Indexer& indexer, const Job& job) : indexer_(indexer), job_(job) {}

    void add(Record& record) {
        const Position position = record.link().position;
        is_whole_ = false;
        add_vacancies_before(position);
        record.add_rows(writer_.batch(), job_.scope);
        is_whole_ = true;
        next_ = position + 1;
        writer_.note_reached(next_);
        // Of a sparse chain's wide chunks, only the last block counts.
        if (chain_.info().is_sparse)
            blocks_.erase(blocks_.lower_bound(cell_of(position, chunk_size_).begin), blocks_.end());
        if (!first_parent_) first_parent_ = record.link().parent;
        blocks_[position] = record.edges();
        const auto shared = record.shared_block();
        if (shared && checkpoint_ && position <= checkpoint_->finalized)
            finalized_.emplace(shared->number, shared->hash);
    }

    /// Gives how far it has got.
    Position commit(const Edges& edges) {
        if (job_.fetch() == nullptr || !job_.fetch()->may_stop_early || next_ == job_.range.end)
            return commit(job_, edges);
        // It may have ended early for a stop.
        const Finishing finishing;
        return commit(job_.up_to(next_), edges);
    }

    /// Keeps the blocks in hand, as they were paid for. Stored ones are replaced only by a whole job.
    void commit_first_part() {
        if (!is_whole_ || !first_parent_ || !job_.basis.empty() || job_.fetch()->reorg || job_.audit != nullptr) return;
        const Finishing finishing;
        try {
            commit(job_.up_to(next_), {*first_parent_});
        } catch (const Conflict& conflict) {
            log::debug("dropping the blocks in hand: {}", conflict.what());
        }
    }

  private:
    void add_vacancies_before(Position position) {
        for (; next_ < position && job_.scope.derived; ++next_) chain_.add_vacancy(writer_.batch(), next_);
    }

    Position commit(const Job& done, Edges edges) {
        add_vacancies_before(done.range.end);
        const auto of_chunks = edges_of_chunks(split_on_grid(done.range, chunk_size_), blocks_, edges.parent);
        for (const Edges& chunk : of_chunks) edges = edges.then(chunk);
        Replace replace = writer_.replacement(done, edges, of_chunks);
        replace.unfinalized_from = unfinalized_;
        replace.is_imported = job_.fetch() != nullptr && job_.fetch()->is_import;
        if (job_.fetch() != nullptr) replace.changed = changed_by(indexer_, job_, blocks_, edges.parent);
        indexer_.cross_check.commit_if_agreed(chain_.info().layer, finalized_, [&] { writer_.commit(replace); });
        return done.range.end;
    }

    const Indexer& indexer_;
    const Job& job_;
    const ChainLoader& chain_ = indexer_.chain();
    const uint64_t chunk_size_ = indexer_.chunk_size_of(chain_);
    const std::optional<Checkpoint> checkpoint_ = indexer_.store.checkpoint(chain_.name());
    /// Read before the fetch, whose endpoints have finalized at least as much.
    const Position unfinalized_ =
        job_.fetch() != nullptr && indexer_.source != nullptr ? unfinalized_from(indexer_.source->view()) : no_end;
    RowWriter writer_{indexer_, chain_, job_};
    Position next_ = job_.range.begin;
    /// No record has been left with only some of its rows.
    bool is_whole_ = true;
    std::optional<Hash> first_parent_;
    EdgesByPosition blocks_;
    SharedBlocks finalized_;
};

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
    BlockWriter writer(indexer, job);
    Edges edges;
    try {
        edges = produce(std::bind_front(&BlockWriter::add, &writer));
    } catch (const CutShort& cut) {
        writer.commit_first_part();
        std::rethrow_if_nested(cut);
        throw;
    }
    return writer.commit(edges);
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
