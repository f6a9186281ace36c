#include "engine/writer.hpp"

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

JobWriter::JobWriter(Store& store, const Loader& loader, const Job& job, uint64_t chunk_size)
    : loader_(loader),
      job_(job),
      draft_(store.draft()),
      next_(job.range.begin),
      pieces_(split_on_grid(job.range, chunk_size)),
      last_hashes_(pieces_.size()),
      payloads_(pieces_.size()) {}

void JobWriter::add(Record& record) {
    const Link link = record.link();
    advance_to(link.position);
    record.add_rows(batch_, job_.scope);
    ++next_;
    while (!pieces_.at(piece_).contains(link.position)) ++piece_;
    last_hashes_[piece_] = link.hash;
    payloads_[piece_] = payloads_[piece_].then(record.payload_edges());
    flush(Rows::full_bytes);
}

void JobWriter::advance_to(Position position) {
    for (; next_ < position; ++next_) {
        if (job_.scope.derived) loader_.add_vacancy(batch_, next_);
    }
}

void JobWriter::flush(size_t above_bytes) {
    for (Rows& rows : batch_) {
        if (rows.size_bytes() <= above_bytes) continue;
        draft_->add(rows);
        rows.clear();
    }
}

void JobWriter::commit(const Edges& edges) {
    advance_to(job_.range.end);
    flush(0);

    const bool fetched = job_.from == Job::From::node;
    Commit commit{.loader = &loader_.info(),
                  .replaces = fetched ? Commit::Replaces::all_rows : Commit::Replaces::derived_rows,
                  .range = {job_.range.begin, job_.reorg ? no_end : job_.range.end},
                  .edges = edges,
                  .basis = job_.basis,
                  .reorg = job_.reorg};
    Hash parent = edges.parent;
    for (size_t i = 0; i < pieces_.size(); ++i) {
        const Edges own{parent, last_hashes_[i].value_or(parent), payloads_[i]};
        commit.edges.payloads = commit.edges.payloads.then(own.payloads);
        const auto complete = [&](Stage stage, Scope scope) {
            Span& span = commit.spans.emplace_back(new_span(*commit.loader, stage, pieces_[i], Status::completed));
            span.scope = scope;
            span.edges = own;
        };
        if (fetched) complete(Stage::load, {.raw = job_.scope.raw});
        if (job_.scope.derived) complete(Stage::transform, {.derived = true, .senders = job_.scope.senders});
        parent = own.last;
    }
    draft_->commit(commit);
}

void record_undone(Store& store, const LoaderInfo& loader, Stage stage, Range range, Status status,
                   std::string_view why, uint64_t chunk_size) {
    // Pruned history can be millions of positions, and a commit's spans are all in memory.
    constexpr uint64_t chunks_a_commit = 2000;
    for (const Range part : split_on_grid(range, chunks_a_commit * chunk_size)) {
        Commit commit{.loader = &loader, .replaces = Commit::Replaces::nothing, .range = part};
        for (const Range piece : split_on_grid(part, chunk_size))
            commit.spans.emplace_back(new_span(loader, stage, piece, status)).error = why;
        store.draft()->commit(commit);
    }
}

}  // namespace chainkeep
