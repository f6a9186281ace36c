#include "engine/import/copy.hpp"

#include "engine/import/source_store.hpp"
#include "engine/repair/rework.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/fill.hpp"
#include "engine/run/reply_jobs.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

/// Copies one loader.
class LoaderCopy {
  public:
    LoaderCopy(Indexer& indexer, const SourceStore& source, const Loader& loader, ImportFaults& faults,
               const RetryBudget& budget)
        : indexer_(indexer), source_(source), loader_(loader), faults_(faults), budget_(budget) {}

    /// Gives what the source has of `range`, with its replies or without.
    RangeSet run(Range range, Failures& failures) {
        const RangeSet offered = source_.coverage.completed(loader_.name(), Stage::load).clip(range);
        if (offered.empty()) return offered;
        // The source's gaps stay gaps, and what it has left out on purpose does not become one.
        RangeSet wanted(offered.hull());
        wanted.remove(source_.coverage.unwanted(loader_.name()));
        if (loader_.info().kind() != LoaderKind::derived) record_import(indexer_, loader_, wanted);

        const RangeSet usable = source_.with_replies(loader_).clip(range);
        tell_of_unkept(offered, usable);
        for (const Range run : usable.ranges()) {
            for (const Stretch& stretch : stretches_of(source_.coverage, loader_, run))
                failures.collect([&] { copy(stretch); }, loader_.name());
        }
        carry_confirmed_mark();
        return offered;
    }

  private:
    void tell_of_unkept(RangeSet unkept, const RangeSet& usable) const {
        unkept.remove(usable);
        unkept.remove(indexer_.store.coverage().completed(loader_.name(), Stage::load));
        for (const Range range : unkept.ranges()) {
            faults_.add(fmt::format("leaving out {}: {} lacks the raw replies to check them by",
                                    describe_rows(loader_.info(), range), source_.store.location()));
        }
    }

    void copy(const Stretch& stretch) const {
        const bool is_dense_chain = loader_.info().is_chain() && !loader_.info().is_sparse;
        Goal goal(indexer_, loader_);
        goal.set_scope({indexer_.scope.raw, true, is_dense_chain ? indexer_.scope.options : stretch.scope.options});
        if (const auto* chain = loader_.as<ChainLoader>()) {
            StoredBlocks blocks(source_, *chain);
            ImportRunner runner(indexer_, goal, reading_blocks(indexer_, blocks, faults_, budget_.stop));
            return is_dense_chain ? fill(runner, stretch.range, budget_)
                                  : fill_in_order(runner, blocks.with_known_edges(stretch.range));
        }
        ImportRunner runner(indexer_, goal, [&](const Job& job) { return copy_replies(goal, job); });
        fill(runner, stretch.range, budget_);
    }

    /// A sparse chain can be cut only where the source has a hash, so it cannot be shared out on a grid.
    void fill_in_order(Runner& runner, Range range) const {
        const uint64_t width = loader_.info().chunk_size(source_.store.chunk_size());
        indexer_.of_chain.total += range.size();
        for (Range piece : split_on_grid(range, width)) {
            const uint64_t size = piece.size();
            while (const auto job = runner.plan(piece)) piece.begin = runner.run(*job, budget_);
            indexer_.of_chain.done += size;
        }
        indexer_.store.pack(loader_.info(), range, {Packing::Rows::history, Packing::When::now}, budget_.stop);
    }

    Position copy_replies(const Goal& goal, const Job& job) const {
        const auto write = [&](const Job& part) {
            RowWriter writer(indexer_, loader_, part);
            try {
                source_.read(loader_.info(), part.range, [&] {
                    ReplyJobs(indexer_, goal).read_kept(source_.store, part, writer.batch(), budget_.stop);
                });
            } catch (const Unusable&) {
                // Only the piece at fault is to be left out.
                const Position end =
                    cell_of(part.range.begin, loader_.piece_size(goal.scope.options, indexer_.store.chunk_size())).end;
                if (end < part.range.end) throw Unusable({end, part.range.end}, "");
                throw;
            }
            writer.commit(part);
        };
        return write_around_faults(job, write, faults_);
    }

    /// Beside a chain, the mark tells which answers a later sync must still ask for a second time.
    void carry_confirmed_mark() const {
        const auto theirs = source_.store.checkpoint(loader_.name());
        const auto ours = indexer_.store.checkpoint(loader_.name());
        if (!loader_.info().is_chain() && theirs && theirs->finalized && ours && !ours->finalized)
            indexer_.store.commit(Finalize{loader_.name(), *theirs->finalized});
    }

    Indexer& indexer_;
    const SourceStore& source_;
    const Loader& loader_;
    ImportFaults& faults_;
    const RetryBudget& budget_;
};

}  // namespace

std::vector<Imported> copy_store(Indexer& indexer, StoreReader& from, Range range, ImportFaults& faults,
                                 const RetryBudget& budget) {
    const SourceStore source(from);
    Position end = 0;
    for (const Chosen& chosen : indexer.chosen)
        end = std::max(end, source.coverage.end_of(chosen.loader.name(), Stage::load));
    range.end = std::min(range.end, end);

    std::vector<Imported> results;
    Failures failures;
    for (const Chosen& chosen : indexer.chosen) {
        const Loader& loader = chosen.loader;
        const Range needed = loader.units_of(with_margins(indexer, loader, range));
        RangeSet offered = LoaderCopy(indexer, source, loader, faults, budget).run(needed, failures);
        if (!offered.empty()) results.emplace_back(indexer.store, loader.info(), std::move(offered));
    }
    failures.throw_if_any();
    return results;
}

}  // namespace chainkeep
