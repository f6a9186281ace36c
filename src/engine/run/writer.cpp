#include "engine/run/writer.hpp"

#include "monitor/health.hpp"

namespace chainkeep {
namespace {

Span new_span(const LoaderInfo& loader, Stage stage, Range range, Status status) {
    const Timestamp now = Timestamp::now();
    return {.loader = std::string(loader.name),
            .stage = stage,
            .range = range,
            .status = status,
            .loader_version = stage == Stage::transform ? loader.version : 0,
            .worker = worker_id(),
            .created_at = now,
            .updated_at = now};
}

}  // namespace

RowWriter::RowWriter(Store& store, const LoaderInfo& loader, const Job& job)
    : loader_(loader),
      chunk_size_(store.chunk_size()),
      own_draft_(job.audit == nullptr ? store.draft() : nullptr),
      draft_(job.audit == nullptr ? *own_draft_ : *job.audit),
      under_way_(loader,
                 name_of(job.from == Job::From::node && loader.raw != nullptr ? Stage::load : Stage::transform)),
      batch_([this, derived = job.scope.derived](const Rows& rows) {
          // A reply may have been read only to check it.
          if (!derived && !loader_.is_raw(rows.table)) return;
          draft_.add(rows);
          row_counts_[rows.table] += rows.count;
      }) {}

void RowWriter::commit(const Commit& commit) {
    batch_.flush();
    draft_.commit(commit);
    health::note_completed(loader_.layer);
    under_way_.note_completed(split_on_grid(commit.written(), chunk_size_).size());
    for (const auto& [table, count] : row_counts_) metrics::note_rows(loader_, *table, count);
}

Commit RowWriter::commit_of(const Job& job, const Edges& edges, std::span<const Edges> of_chunks) const {
    const bool fetched = job.from == Job::From::node;
    Commit commit{.loader = &loader_,
                  .replaces = fetched ? Commit::Replaces::all_rows : Commit::Replaces::derived_rows,
                  .range = {job.range.begin, job.reorg ? no_end : job.range.end},
                  .edges = edges,
                  .basis = job.basis,
                  .reorg = job.reorg};
    const Scope loaded{.raw = job.scope.raw, .snapshots = job.scope.snapshots, .validators = job.scope.validators};
    Scope derived = job.scope;
    derived.raw = false;
    const std::vector<Range> pieces = split_on_grid(job.range, chunk_size_);
    for (size_t i = 0; i < pieces.size(); ++i) {
        const auto complete = [&](Stage stage, const Scope& scope) {
            Span& span = commit.spans.emplace_back(new_span(loader_, stage, pieces[i], Status::completed));
            span.scope = scope;
            if (!of_chunks.empty()) span.edges = of_chunks[i];
        };
        if (fetched) complete(Stage::load, loaded);
        if (job.scope.derived) complete(Stage::transform, derived);
    }
    return commit;
}

JobWriter::JobWriter(Store& store, const Loader& loader, const Job& job)
    : loader_(loader),
      job_(job),
      rows_(store, loader.info(), job),
      next_(job.range.begin),
      pieces_(split_on_grid(job.range, store.chunk_size())),
      edges_(pieces_.size()) {}

void JobWriter::add(Record& record) {
    const Link link = record.link();
    advance_to(link.position);
    record.add_rows(rows_.batch(), job_.scope);
    ++next_;
    while (!pieces_.at(piece_).contains(link.position)) ++piece_;
    edges_[piece_].last = link.hash;
    edges_[piece_].payloads = edges_[piece_].payloads.then(record.payload_edges());
}

void JobWriter::advance_to(Position position) {
    for (; next_ < position; ++next_) {
        if (job_.scope.derived) loader_.add_vacancy(rows_.batch(), next_);
    }
}

Commit JobWriter::finish(Edges edges) {
    advance_to(job_.range.end);
    Hash parent = edges.parent;
    for (Edges& own : edges_) {
        if (own.last == Hash{}) own.last = parent;
        own.parent = std::exchange(parent, own.last);
        edges.payloads = edges.payloads.then(own.payloads);
    }
    return rows_.commit_of(job_, edges, edges_);
}

void record_failure(Store& store, const LoaderInfo& loader, const Job& job, std::string_view cause) {
    record_undone(store, loader, job.from == Job::From::node ? Stage::load : Stage::transform, job.range,
                  Status::failed, cause);
}

void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why) {
    if (stage == Stage::transform) metrics::note_transform_failure(loader, range.begin);
    const uint64_t chunk_size = store.chunk_size();
    // Pruned history can be millions of positions, and a commit's spans are all in memory.
    constexpr uint64_t chunks_a_commit = 2000;
    for (const Range part : split_on_grid(range, chunks_a_commit * chunk_size)) {
        Commit commit{.loader = &loader, .replaces = Commit::Replaces::nothing, .range = part};
        for (const Range piece : split_on_grid(part, chunk_size))
            commit.spans.emplace_back(new_span(loader, stage, piece, status)).error = why;
        store.draft()->commit(commit);
        metrics::note_chunks(loader, name_of(status), commit.spans.size());
    }
}

}  // namespace chainkeep
