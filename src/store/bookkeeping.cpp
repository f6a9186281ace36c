#include "store/bookkeeping.hpp"

#include <algorithm>
#include <tuple>

namespace chainkeep {
namespace {

using Replaces = Commit::Replaces;

RangeSet ranges_of(const std::vector<Span>& spans, Stage stage, Status status = Status::completed) {
    RangeSet ranges;
    for (const Span& span : spans) {
        if (span.stage == stage && span.status == status) ranges.add(span.range);
    }
    return ranges;
}

bool displaces(const Commit& commit, const Span& span) {
    if (!span.range.overlaps(commit.range)) return false;
    switch (commit.replaces) {
        case Replaces::nothing:
            return span.status != Status::completed &&
                   (commit.spans.empty() || span.stage == commit.spans.front().stage);
        case Replaces::derived_rows: return span.stage == Stage::transform;
        case Replaces::all_rows: return true;
    }
    std::unreachable();
}

/// The stored spans, less what the commit displaces.
std::vector<Span> survivors(const std::vector<Span>& stored, const Commit& commit) {
    std::vector<Span> kept;
    for (const Span& span : stored) {
        if (!displaces(commit, span)) {
            kept.push_back(span);
            continue;
        }
        if (span.range.begin < commit.range.begin) {
            Span& before = kept.emplace_back(span);
            before.range.end = commit.range.begin;
            before.edges.end_before(commit.edges);
        }
        if (span.range.end > commit.range.end) {
            Span& after = kept.emplace_back(span);
            after.range.begin = commit.range.end;
            after.edges.begin_after(commit.edges);
        }
    }
    return kept;
}

/// Adds `span`, wherever `spans` have nothing completed.
void add_span(std::vector<Span>& spans, const Span& span) {
    RangeSet open(span.range);
    open.remove(ranges_of(spans, span.stage));
    for (const Range range : open.ranges()) spans.emplace_back(span).range = range;
}

void check_links(const std::vector<Span>& stored, const Commit& commit) {
    for (const Span& added : commit.spans) {
        if (!added.completed(Stage::load)) continue;
        for (const Span& old : stored) {
            if (!old.completed(Stage::load) || old.range.overlaps(commit.range)) continue;
            const bool old_is_first = old.range.begin < added.range.begin;
            const Span& first = old_is_first ? old : added;
            const Span& second = old_is_first ? added : old;
            if (first.range.end != second.range.begin) continue;
            const bool blocks_link = first.edges.last == second.edges.parent;
            if (!blocks_link || !first.edges.payloads.leads_to(second.edges.payloads))
                throw LinkConflict(old.range, first.range.end, blocks_link);
        }
    }
}

std::optional<Position> finalized_after(const Commit& commit, const std::optional<Checkpoint>& old) {
    std::optional<Position> finalized = old ? old->finalized : std::nullopt;
    if (commit.reorg && commit.reorg->range.begin <= finalized) {
        // The mark has proved false, so only what this node has finalized stays so.
        const Position end = std::min(commit.reorg->range.begin, commit.unfinalized_from);
        finalized = end > 0 ? std::optional(end - 1) : std::nullopt;
    }
    return std::max(finalized, commit.finalized);
}

/// Another process may have stored blocks, or finalized them, since this one looked.
void check_finality(const Commit& commit, const SpanReader& read, const std::optional<Checkpoint>& old) {
    const auto& checked = commit.checked;
    if (checked && loaded_within(read(checked->range), checked->range) != checked->loaded) throw StaleBasis();
    const auto finalized = finalized_after(commit, old);
    if (finalized && commit.written().overlaps({commit.unfinalized_from, *finalized + 1}))
        throw BehindFinality(*finalized);
}

/// Joins neighbours within a chunk that say the same, so that a whole chunk is one row.
std::vector<Span> merged(std::vector<Span> spans, uint64_t chunk_size) {
    const auto traits = [](const Span& s) { return std::tie(s.stage, s.status, s.scope, s.loader_version, s.error); };
    std::ranges::sort(spans, {}, [](const Span& span) { return std::tuple(span.stage, span.range); });
    std::vector<Span> result;
    for (Span& span : spans) {
        Span* before = result.empty() ? nullptr : &result.back();
        if (before == nullptr || before->range.end != span.range.begin || span.range.begin % chunk_size == 0 ||
            traits(*before) != traits(span)) {
            result.push_back(std::move(span));
            continue;
        }
        before->range.end = span.range.end;
        before->edges.last = span.edges.last;
        before->edges.payloads = before->edges.payloads.then(span.edges.payloads);
        before->created_at = std::min(before->created_at, span.created_at);
        if (span.updated_at >= before->updated_at)
            std::tie(before->updated_at, before->worker) = std::tie(span.updated_at, span.worker);
    }
    return result;
}

/// Moves a loader's checkpoint by the spans as they are once a commit is written.
class CheckpointMover {
  public:
    CheckpointMover(const Commit& commit, const Bookkeeping& after, const SpanReader& read, uint64_t chunk_size)
        : commit_(commit), after_(after), read_(read), chunk_size_(chunk_size) {}

    Checkpoint move(const std::optional<Checkpoint>& old) const {
        const Position start = new_start(old);
        Checkpoint moved =
            old && old->start == start ? *old : Checkpoint{std::string(commit_.loader->name), start, start, start};
        moved.finalized = finalized_after(commit_, old);
        const Position changed = commit_.replaces == Replaces::nothing ? no_end : std::max(commit_.range.begin, start);
        for (auto [stage, next] :
             {std::pair(Stage::load, &moved.next_to_load), std::pair(Stage::transform, &moved.next)}) {
            if (changed <= *next || *next == start)
                *next = end_of_run(std::min(changed, *next), stage, Status::completed);
        }
        return moved;
    }

  private:
    /// A start that can never be filled would hold the checkpoint back for good, so it gives way while nothing is
    /// completed there: to a later one, or to the end of what is unavailable.
    Position new_start(const std::optional<Checkpoint>& old) const {
        Position start = old ? old->start : commit_.start.value_or(commit_.range.begin);
        const bool is_empty = !old || old->next_to_load == old->start;
        if (commit_.start &&
            (commit_.start < start || (is_empty && ranges_of(read_({start, *commit_.start}), Stage::load).empty())))
            start = *commit_.start;
        if (const RangeSet added = ranges_of(commit_.spans, Stage::load); !added.empty())
            start = std::min(start, added.front().begin);
        return is_empty || start != old->start ? end_of_run(start, Stage::load, Status::unavailable) : start;
    }

    /// The first position from `from` on that has not this status.
    Position end_of_run(Position from, Stage stage, Status status) const {
        constexpr uint64_t chunks_a_read = 64;
        const RangeSet written = ranges_of(after_.spans, stage, status);
        for (;;) {
            const Range ahead{from, from + chunks_a_read * chunk_size_};
            RangeSet run = ranges_of(read_(ahead), stage, status);
            run.remove(after_.window);
            run.add(written);
            RangeSet gaps(ahead);
            gaps.remove(run);
            if (!gaps.empty()) return gaps.front().begin;
            from = ahead.end;
        }
    }

    const Commit& commit_;
    const Bookkeeping& after_;
    const SpanReader& read_;
    uint64_t chunk_size_;
};

/// For the last stage that the commit touches: what it added, replaced, and took away.
std::vector<Change> changes_of(const Commit& commit) {
    if (commit.replaces == Replaces::nothing) return {};
    const auto derived = [](const Span& span) { return span.stage == Stage::transform; };
    const bool derives = std::ranges::any_of(commit.spans, derived) || std::ranges::any_of(commit.basis, derived);
    const Stage stage = derives ? Stage::transform : Stage::load;

    const RangeSet before = ranges_of(commit.basis, stage).clip(commit.range);
    const RangeSet after = ranges_of(commit.spans, stage);
    RangeSet gone = before;
    gone.remove(after);
    RangeSet added = after;
    added.remove(before);
    RangeSet replaced = after;
    replaced.remove(added);

    std::vector<Change> changes;
    for (const auto& [kind, ranges] :
         {std::pair(ChangeKind::rolled_back, &gone), std::pair(ChangeKind::replaced, &replaced),
          std::pair(ChangeKind::appended, &added)}) {
        for (const Range range : ranges->ranges()) {
            changes.push_back({0, std::string(commit.loader->name), stage, kind, range, Timestamp::now()});
        }
    }
    return changes;
}

}  // namespace

std::vector<Span> Bookkeeping::spans_of(Stage stage) const {
    std::vector<Span> found = spans;
    std::erase_if(found, [&](const Span& span) { return span.stage != stage; });
    return found;
}

Bookkeeping book(const Commit& commit, const SpanReader& read, const std::optional<Checkpoint>& checkpoint,
                 uint64_t chunk_size) {
    check_finality(commit, read, checkpoint);
    Bookkeeping result;
    if (!commit.range.empty()) {
        result.window = cells_over(commit.range, chunk_size);
        std::vector<Span> stored = read({std::max<Position>(result.window.begin, 1) - 1, result.window.end + 1});
        if (commit.replaces != Replaces::nothing && completed_within(stored, commit.range) != commit.basis)
            throw StaleBasis();
        check_links(stored, commit);

        std::erase_if(stored, [&](const Span& span) { return !span.range.overlaps(result.window); });
        std::vector<Span> spans = survivors(stored, commit);
        for (const Span& span : commit.spans) add_span(spans, span);
        result.spans = merged(std::move(spans), chunk_size);
        result.spans_before = std::move(stored);
    }
    result.checkpoint = CheckpointMover(commit, result, read, chunk_size).move(checkpoint);
    result.changes = changes_of(commit);
    return result;
}

}  // namespace chainkeep
