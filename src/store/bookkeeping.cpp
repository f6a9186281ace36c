#include "store/bookkeeping.hpp"

#include <algorithm>
#include <utility>

namespace chainkeep {
namespace {

using SpanTest = std::function<bool(const Span&)>;

RangeSet ranges_of(const std::vector<Span>& spans, Stage stage) {
    RangeSet ranges;
    for (const Span& span : spans) {
        if (span.completed(stage)) ranges.add(span.range);
    }
    return ranges;
}

/// The stored spans, less the part within `range` of those that are displaced.
std::vector<Span> survivors(const std::vector<Span>& stored, Range range, const Edges& edges,
                            const SpanTest& is_displaced) {
    std::vector<Span> kept;
    for (const Span& span : stored) {
        if (!span.range.overlaps(range) || !is_displaced(span)) {
            kept.push_back(span);
            continue;
        }
        if (span.range.begin < range.begin) {
            Span& before = kept.emplace_back(span);
            before.range.end = range.begin;
            before.edges.end_before(edges);
        }
        if (span.range.end > range.end) {
            Span& after = kept.emplace_back(span);
            after.range.begin = range.end;
            after.edges.begin_after(edges);
        }
    }
    return kept;
}

/// Joins neighbours within a chunk that say the same, so that a whole chunk is one row.
std::vector<Span> merged(std::vector<Span> spans, uint64_t chunk_size) {
    std::ranges::sort(spans, {}, [](const Span& span) { return std::tuple(span.stage, span.range); });
    std::vector<Span> result;
    for (Span& span : spans) {
        Span* before = result.empty() ? nullptr : &result.back();
        if (before == nullptr || before->range.end != span.range.begin || span.range.begin % chunk_size == 0 ||
            !before->is_like(span)) {
            result.push_back(std::move(span));
            continue;
        }
        before->range.end = span.range.end;
        before->edges = before->edges.then(span.edges);
        before->created_at = std::min(before->created_at, span.created_at);
        if (span.updated_at >= before->updated_at)
            std::tie(before->updated_at, before->worker) = std::tie(span.updated_at, span.worker);
    }
    return result;
}

void check_links(const std::vector<Span>& stored, const Replace& step) {
    for (const Span& old : stored) {
        if (!old.completed(Stage::load) || old.range.overlaps(step.range)) continue;
        for (const Span& added : step.spans) {
            const bool old_is_first = old.range.begin < added.range.begin;
            const Span& first = old_is_first ? old : added;
            const Span& next = old_is_first ? added : old;
            if (added.completed(Stage::load) && first.range.end == next.range.begin &&
                !step.loader->links(first.edges, next.edges))
                throw LinkConflict(old.range, first, next);
        }
    }
}

bool goes(const Run& run, const Clear& expiry) {
    return expiry.why == Clear::Why::expired || (run.completed(Stage::load) && run.scope.raw);
}

/// The chunks in which an expiry begins or ends, or in which spans come to say the same once they lose their replies.
std::set<Range> cut_chunks(const Clear& expiry, const RangeSet& going, uint64_t chunk_size) {
    std::vector<Range> ranges{expiry.range};
    if (expiry.why == Clear::Why::raw_expired) ranges.append_range(going.ranges());
    std::set<Range> chunks;
    for (const Range range : ranges) {
        for (const Position edge : {range.begin, range.end}) {
            if (edge % chunk_size != 0) chunks.insert(cell_of(edge, chunk_size));
        }
    }
    return chunks;
}

/// Imported blocks stop being unlinked when they go, or when a node's blocks build on them.
void settle_links(Coverage& coverage) {
    for (const Run& run : coverage.runs()) {
        if (run.stage != Stage::link) continue;
        const RangeSet loaded = coverage.completed(run.loader, Stage::load);
        coverage.remove(run.loader, Stage::link, run.range);
        for (const Range part : loaded.clip(run.range).ranges()) {
            if (!loaded.contains(part.end)) coverage.add({run.loader, Stage::link, part, Status::unlinked});
        }
    }
}

/// Applies a commit's steps, one after the other.
class Bookkeeper {
  public:
    Bookkeeper(StateReader& stored, uint64_t chunk_size) : stored_(stored), chunk_size_(chunk_size) {
        books.coverage = books.coverage_before = stored.coverage();
        books.checkpoints = books.checkpoints_before = stored.checkpoints();
    }

    void operator()(const Replace& step) {
        const std::string_view loader = step.loader->name;
        const std::vector<Span> stored = spans_around(*step.loader, step.range);
        if (completed_within(stored, step.range) != step.basis) throw StaleBasis();
        Checkpoint& checkpoint = checkpoint_for(loader, step.range.begin);
        if (step.reorg && step.reorg->range.begin <= checkpoint.finalized) {
            // The mark has proved false, so only what this node has finalized stays so.
            const Position end = std::min(step.reorg->range.begin, step.unfinalized_from);
            checkpoint.finalized = end > 0 ? std::optional(end - 1) : std::nullopt;
        }
        if (checkpoint.finalized && step.written().overlaps({step.unfinalized_from, *checkpoint.finalized + 1}))
            throw BehindFinality(*checkpoint.finalized);
        check_links(stored, step);

        rewrite(*step.loader, step.range, stored, step.edges, step.spans,
                [&](const Span& span) { return span.stage >= step.from; });
        const RangeSet loaded = ranges_of(step.spans, Stage::load);
        if (step.from == Stage::load) books.coverage.remove(loader, Stage::link, step.range);
        if (step.is_imported) books.coverage.add({std::string(loader), Stage::link, step.written(), Status::unlinked});
        move(checkpoint, std::min(checkpoint.start, loaded.empty() ? no_end : loaded.front().begin), step.range.begin);
        log_changes(loader, step.range, step.changed, step.basis, step.spans);
        if (step.reorg) books.reorgs.push_back(*step.reorg);
    }

    void operator()(const Clear& step) {
        if (step.why != Clear::Why::stale) return expire(step);
        const std::string_view loader = step.loader->name;
        if (books.coverage.where(loader, [&](const Run& run) { return run.range.overlaps(step.range); }).empty())
            return;
        const std::vector<Span> stored = spans_around(*step.loader, step.range);
        rewrite(*step.loader, step.range, stored, step.edges, {}, [](const Span& /*any*/) { return true; });
        Checkpoint& checkpoint = checkpoint_for(loader, step.range.begin);
        move(checkpoint, checkpoint.start, step.range.begin);
        log_changes(loader, step.range, step.range, completed_within(stored, step.range), {});
        books.cleared.push_back(step);
    }

    void operator()(const Ask& step) { record(step, books.coverage); }

    void operator()(const MarkUndone& step) {
        rewrite(*step.loader, step.range, spans_around(*step.loader, step.range), {}, step.spans,
                [&](const Span& span) {
                    return span.status != Status::completed &&
                           (step.spans.empty() || span.stage == step.spans.front().stage);
                });
        Checkpoint& checkpoint = checkpoint_for(step.loader->name, step.range.begin);
        move(checkpoint, checkpoint.start, no_end);
    }

    void operator()(const MoveStart& step) {
        Checkpoint& checkpoint = checkpoint_for(step.loader, step.start);
        const bool may_move =
            step.start < checkpoint.start ||
            books.coverage.completed(step.loader, Stage::load).clip({checkpoint.start, step.start}).empty();
        move(checkpoint, may_move ? step.start : checkpoint.start, no_end);
    }

    void operator()(const Finalize& step) {
        std::optional<Position>& finalized = checkpoint_for(step.loader, 0).finalized;
        finalized = std::max(finalized, std::optional(step.finalized));
    }

    void operator()(const MarkLinked& step) { books.coverage.remove(step.loader, Stage::link, step.range); }

    void operator()(const Recount& /*step*/) { books.coverage = stored_.recount(); }

    Bookkeeping books;

  private:
    /// It works on the runs, and reads only the spans of the chunks that it cuts. `expired_chunks` gives the others.
    void expire(const Clear& step) {
        const std::string_view loader = step.loader->name;
        const bool is_whole = step.why == Clear::Why::expired;
        const auto going = [&](const std::function<bool(const Run&)>& holds) {
            return books.coverage.where(loader, [&](const Run& run) { return goes(run, step) && holds(run); })
                .clip(step.range);
        };
        const RangeSet recorded = going([](const Run& /*any*/) { return true; });
        const RangeSet gone = going([](const Run& run) { return run.status == Status::completed; });
        const bool was_derived = !going([](const Run& run) { return run.completed(Stage::transform); }).empty();

        if (!recorded.empty()) {
            expire_runs(step);
            for (const Range chunk : cut_chunks(step, recorded, step.loader->chunk_size(chunk_size_)))
                expire_spans(step, chunk);
            books.cleared.push_back(step);
        }
        is_whole ? raise_floor(loader, step.range.end) : books.coverage.plan(loader, gone, Status::raw_expired);
        if (gone.empty()) return;
        books.changes.push_back({0, std::string(loader), was_derived ? Stage::transform : Stage::load,
                                 ChangeKind::expired, gone.hull(), Timestamp::now()});
    }

    void expire_runs(const Clear& step) {
        for (Run& run : books.coverage.runs(step.loader->name)) {
            run.range = run.range.clip(step.range);
            if (run.range.empty() || !goes(run, step)) continue;
            books.coverage.remove(run.loader, run.stage, run.range);
            run.scope.raw = false;
            if (step.why == Clear::Why::raw_expired) books.coverage.add(std::move(run));
        }
    }

    void expire_spans(const Clear& step, Range chunk) {
        const Range range = chunk.clip(step.range);
        const std::vector<Span> stored = stored_.spans(*step.loader, chunk);
        std::vector<Span> without_raw;
        for (const Span& span : stored) {
            if (step.why == Clear::Why::expired || !goes(span, step) || !span.range.overlaps(range)) continue;
            Span& kept = without_raw.emplace_back(span);
            kept.range = span.range.clip(range);
            kept.scope.raw = false;
            if (kept.range.end < span.range.end) kept.edges.end_before(step.edges);
        }
        rewrite(*step.loader, range, stored, step.edges, without_raw,
                [&](const Span& span) { return goes(span, step); });
    }

    void raise_floor(std::string_view loader, Position floor) {
        // A run with an earlier start may have stored something there since the step was planned. That stays.
        RangeSet below({0, floor});
        below.remove(books.coverage.where(loader, [](const Run& /*any*/) { return true; }));
        books.coverage.plan(loader, below, Status::expired);
        Checkpoint& checkpoint = checkpoint_for(loader, floor);
        move(checkpoint, std::max(checkpoint.start, floor), no_end);
    }

    /// The spans of the chunks that `range` touches, and their neighbour on each side.
    std::vector<Span> spans_around(const LoaderInfo& loader, Range range) {
        if (range.empty()) return {};
        const Range chunks = cells_over(range, loader.chunk_size(chunk_size_));
        return stored_.spans(loader, {back_from(chunks.begin, 1), chunks.end + 1});
    }

    void rewrite(const LoaderInfo& loader, Range range, std::vector<Span> stored, const Edges& edges,
                 const std::vector<Span>& added, const SpanTest& is_displaced) {
        if (range.empty()) return;
        const uint64_t chunk_size = loader.chunk_size(chunk_size_);
        const Range chunks = cells_over(range, chunk_size);
        std::erase_if(stored, [&](const Span& span) { return !span.range.overlaps(chunks); });
        std::vector<Span> spans = survivors(stored, range, edges, is_displaced);
        const std::array completed{ranges_of(spans, Stage::load), ranges_of(spans, Stage::transform)};
        for (const Span& span : added) {
            RangeSet open(span.range);
            open.remove(completed.at(std::to_underlying(span.stage)));
            for (const Range part : open.ranges()) spans.emplace_back(span).range = part;
        }
        spans = merged(std::move(spans), chunk_size);

        for (const Stage stage : stages) books.coverage.remove(loader.name, stage, chunks);
        for (const Span& span : spans) books.coverage.add(span);
        for (const Span& span : added) {
            if (span.stage != Stage::load) continue;
            books.coverage.unplan(loader.name, span.range, Status::pending);
            if (span.status != Status::completed) continue;
            books.coverage.unplan(loader.name, span.range, Status::left_out);
            books.coverage.unplan(loader.name, span.range, Status::expired);
            if (span.scope.raw) books.coverage.unplan(loader.name, span.range, Status::raw_expired);
        }
        books.windows.push_back({loader.name, chunks, std::move(stored), std::move(spans), chunk_size});
    }

    /// A loader that has none gets one at `start`.
    Checkpoint& checkpoint_for(std::string_view loader, Position start) {
        const auto found = std::ranges::find(books.checkpoints, loader, &Checkpoint::loader);
        if (found != books.checkpoints.end()) return *found;
        return books.checkpoints.emplace_back(std::string(loader), start, start, start);
    }

    /// Gives the checkpoint this start, after a change to what is completed from `changed` on.
    void move(Checkpoint& checkpoint, Position start, Position changed) const {
        const auto end_of_run = [&](Position from, const RangeSet& ranges) {
            const RangeSet ahead = ranges.clip({from, no_end});
            return ahead.contains(from) ? ahead.front().end : from;
        };
        // A start that will never be filled would hold the checkpoint back for good.
        RangeSet unfilled = books.coverage.with_status(checkpoint.loader, Stage::load, Status::unavailable);
        unfilled.add(books.coverage.unwanted(checkpoint.loader));
        if (checkpoint.next_to_load == checkpoint.start || start != checkpoint.start)
            start = end_of_run(start, unfilled);
        if (start != checkpoint.start) checkpoint.start = checkpoint.next_to_load = checkpoint.next = start;
        changed = std::max(changed, start);
        for (auto [stage, next] :
             {std::pair(Stage::load, &checkpoint.next_to_load), std::pair(Stage::transform, &checkpoint.next)}) {
            if (changed <= *next || *next == start)
                *next = end_of_run(std::min(changed, *next), books.coverage.completed(checkpoint.loader, stage));
        }
    }

    /// Logs the last stage that the step touches, and the load stage wherever only that has blocks which have changed.
    void log_changes(std::string_view loader, Range range, Range changed, const std::vector<Span>& before,
                     const std::vector<Span>& after) {
        const auto log = [&](Stage stage, const RangeSet& had, const RangeSet& has) {
            RangeSet gone = had;
            gone.remove(has);
            RangeSet added = has;
            added.remove(had);
            for (const auto& [kind, ranges] :
                 {std::pair(ChangeKind::rolled_back, gone), std::pair(ChangeKind::replaced, has.clip(had)),
                  std::pair(ChangeKind::appended, added)}) {
                for (const Range part : ranges.ranges())
                    books.changes.push_back({0, std::string(loader), stage, kind, part, Timestamp::now()});
            }
        };
        RangeSet loaded = ranges_of(before, Stage::load).clip(range);
        const RangeSet derived = ranges_of(before, Stage::transform).clip(range);
        if (derived.empty() && ranges_of(after, Stage::transform).empty())
            return log(Stage::load, loaded, ranges_of(after, Stage::load));
        loaded = loaded.clip(changed);
        loaded.remove(derived);
        log(Stage::load, loaded, ranges_of(after, Stage::load).clip(loaded));
        log(Stage::transform, derived, ranges_of(after, Stage::transform));
    }

    StateReader& stored_;
    uint64_t chunk_size_;
};

}  // namespace

std::vector<Checkpoint> Bookkeeping::moved_checkpoints() const {
    std::vector<Checkpoint> moved = checkpoints;
    std::erase_if(moved, [&](const Checkpoint& one) { return std::ranges::contains(checkpoints_before, one); });
    return moved;
}

bool Bookkeeping::changes_nothing() const {
    return changes.empty() && coverage == coverage_before && moved_checkpoints().empty() &&
           std::ranges::all_of(windows, [](const Window& window) { return window.before == window.after; });
}

void check_inputs(const InputGuard& guard, StateReader& stored, const Coverage& coverage) {
    if (guard.inputs.empty()) return;
    const std::vector<Change> rewrites = stored.rewrites_since(guard.last_change);
    for (const Input& input : guard.inputs) {
        const auto touches_it = [&](const Change& change) {
            return change.loader == input.loader && change.range.overlaps(input.range);
        };
        if (coverage.completed(input.loader, input.stage).clip(input.range) != input.completed ||
            std::ranges::any_of(rewrites, touches_it))
            throw StaleBasis();
    }
}

std::vector<Span> of_stage(std::vector<Span> spans, Stage stage) {
    std::erase_if(spans, [&](const Span& span) { return span.stage != stage; });
    return spans;
}

Bookkeeping book(const Commit& commit, StateReader& stored, uint64_t chunk_size) {
    Bookkeeper keeper(stored, chunk_size);
    check_inputs(commit.guard, stored, keeper.books.coverage);
    for (const CommitStep& step : commit.steps) std::visit(keeper, step);
    settle_links(keeper.books.coverage);
    std::ranges::sort(keeper.books.checkpoints, {}, &Checkpoint::loader);
    return std::move(keeper.books);
}

}  // namespace chainkeep
