#include "engine/run/writer.hpp"

#include "monitor/health.hpp"

namespace chainkeep {
namespace {

Span new_span(const LoaderInfo& loader, Stage stage, Range range, Status status) {
    const Timestamp now = Timestamp::now();
    return {{std::string(loader.name), stage, range, status, {}, stage == Stage::transform ? loader.version : 0},
            {},
            worker_id(),
            now,
            now};
}

/// Which positions of `range` the spans have derived, and with which options.
Coverage derived_of(const std::vector<Span>& spans, Range range) {
    Coverage derived;
    for (const Span& span : spans) {
        if (span.completed(Stage::transform)) derived.add({.range = span.range.clip(range), .scope = span.scope});
    }
    return derived;
}

}  // namespace

RowWriter::RowWriter(const Indexer& indexer, const Loader& loader, const Job& job)
    : indexer_(indexer),
      loader_(loader),
      job_(job),
      own_draft_(job.audit == nullptr ? indexer.store.draft() : nullptr),
      draft_(job.audit == nullptr ? *own_draft_ : *job.audit),
      under_way_(loader.info(), name_of(job.fetch() != nullptr ? Stage::load : Stage::transform)),
      batch_([this](const Rows& rows) {
          // A reply may have been read only to check it.
          if (!job_.scope.derived && !loader_.info().is_raw(rows.table)) return;
          draft_.add(rows);
          row_counts_[rows.table] += rows.count;
      }) {}

void RowWriter::note_reached(Position end) {
    const Progress& progress = loader_.info().is_chain() ? indexer_.of_chain : indexer_.of_others;
    const uint64_t fetched = job_.fetch() != nullptr ? job_.range.clip({0, end}).size() : 0;
    progress.in_hand += fetched - std::exchange(in_hand_, fetched);
}

Replace RowWriter::replacement(const Job& job, const Edges& edges, std::span<const Edges> of_chunks) const {
    const auto reorg = job.fetch() != nullptr ? job.fetch()->reorg : std::nullopt;
    Replace replace{.loader = &loader_.info(),
                    .from = job.stage(),
                    .range = {job.range.begin, reorg ? no_end : job.range.end},
                    .edges = edges,
                    .basis = job.basis,
                    .changed = job.fetch() != nullptr ? job.fetch()->changes.clip(job.range) : Range{},
                    .part_of = job.part_of,
                    .reorg = reorg};
    const std::vector<Range> pieces = split_on_grid(job.range, indexer_.chunk_size_of(loader_));
    for (const Stage stage : stages) {
        if (stage < replace.from || (stage == Stage::transform && !job.scope.derived)) continue;
        const Scope scope{stage == Stage::load && job.scope.raw, stage == Stage::transform,
                          loader_.options_at(stage, job.scope.options)};
        for (size_t i = 0; i < pieces.size(); ++i) {
            Span& span = replace.spans.emplace_back(new_span(loader_.info(), stage, pieces[i], Status::completed));
            span.scope = scope;
            if (!of_chunks.empty()) span.edges = of_chunks[i];
        }
    }
    return replace;
}

Commit RowWriter::clearing_of(const Replace& replace) const {
    const Catalogue& catalogue = indexer_.catalogue;
    Commit commit{.guard = job_.guard};
    if (!replace.changed.empty()) {
        commit.steps = clear_dependents(catalogue, indexer_.store.coverage(), loader_.info(), replace.changed);
        return commit;
    }
    // New rows are no news to the others, but a loader that looks back must now look at these.
    for (const Loader* other : catalogue.loaders()) {
        if (!other->looks_back() || !other->reads(loader_.info()) || loader_.info().is_chain() ||
            derived_of(replace.basis, replace.range) == derived_of(replace.spans, replace.range))
            continue;
        const Range outdated = other->depending_on(replace.range, job_.coverage);
        if (outdated.empty()) continue;
        commit.steps.emplace_back(Clear{&other->info(), outdated});
        // Where that ends with a later row of ours, the row must still be there.
        const Range next{outdated.end - 1, outdated.end};
        if (job_.coverage.completed(loader_.name(), Stage::transform).contains(next.begin))
            commit.guard.inputs.push_back({loader_.name(), Stage::transform, next, RangeSet(next)});
    }
    return commit;
}

void RowWriter::commit(const Replace& replace) {
    batch_.flush();
    Commit commit = clearing_of(replace);
    commit.steps.emplace_back(replace);
    draft_.commit(commit);
    health::note_completed(loader_.info().layer);
    under_way_.note_completed(split_on_grid(replace.written(), indexer_.chunk_size_of(loader_)).size());
    for (const auto& [table, count] : row_counts_) metrics::note_rows(loader_.info(), *table, count);
}

void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why, const InputGuard& guard) {
    if (stage == Stage::transform) metrics::note_transform_failure(loader, range.begin);
    // Pruned history can be millions of positions, and a commit's spans are all in memory.
    constexpr uint64_t chunks_a_commit = 2000;
    const uint64_t chunk_size = loader.chunk_size(store.chunk_size());
    for (const Range part : split_on_grid(range, chunks_a_commit * chunk_size)) {
        MarkUndone step{&loader, part};
        for (const Range piece : split_on_grid(part, chunk_size))
            step.spans.emplace_back(new_span(loader, stage, piece, status)).error = why;
        store.commit(step, guard);
        metrics::note_chunks(loader, name_of(status), step.spans.size());
    }
}

}  // namespace chainkeep
