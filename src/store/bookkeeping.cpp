#include "store/bookkeeping.hpp"

#include <algorithm>
#include <tuple>

namespace chainkeep {
namespace {

using Replaces = Commit::Replaces;

RangeSet completed_ranges(const std::vector<Span>& spans, Stage stage) {
    RangeSet ranges;
    for (const Span& span : spans) {
        if (span.completed(stage)) ranges.add(span.range);
    }
    return ranges;
}

bool displaces(const Commit& commit, const Span& span) {
    if (!span.range.overlaps(commit.range)) return false;
    switch (commit.replaces) {
        case Replaces::nothing: return span.status != Status::completed && span.stage == commit.spans.front().stage;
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
    open.remove(completed_ranges(spans, span.stage));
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

/// The first position from `from` on that is not completed, once `after` is written.
Position first_gap(Position from, Stage stage, const Bookkeeping& after, const SpanReader& read, uint64_t chunk_size) {
    constexpr uint64_t chunks_a_read = 64;
    const RangeSet written = completed_ranges(after.spans, stage);
    for (;;) {
        const Range ahead{from, from + chunks_a_read * chunk_size};
        RangeSet completed = completed_ranges(read(ahead), stage);
        completed.remove(after.window);
        completed.add(written);
        RangeSet gaps(ahead);
        gaps.remove(completed);
        if (!gaps.empty()) return gaps.front().begin;
        from = ahead.end;
    }
}

Checkpoint moved_checkpoint(const Commit& commit, const std::optional<Checkpoint>& old, const Bookkeeping& after,
                            const SpanReader& read, uint64_t chunk_size) {
    const Position start = commit.start.value_or(old ? old->start : commit.range.begin);
    Checkpoint moved =
        old && old->start <= start ? *old : Checkpoint{std::string(commit.loader->name), start, start, start};
    moved.finalized = std::max(old ? old->finalized : std::nullopt, commit.finalized);
    const Position changed = commit.replaces == Replaces::nothing ? no_end : std::max(commit.range.begin, moved.start);
    for (auto [stage, next] : {std::pair(Stage::load, &moved.next_to_load), std::pair(Stage::transform, &moved.next)}) {
        if (changed <= *next || *next == moved.start)
            *next = first_gap(std::min(changed, *next), stage, after, read, chunk_size);
    }
    return moved;
}

/// For the last stage that the commit touches: what it added, replaced, and took away.
std::vector<Change> changes_of(const Commit& commit) {
    if (commit.replaces == Replaces::nothing) return {};
    const auto derived = [](const Span& span) { return span.stage == Stage::transform; };
    const bool derives = std::ranges::any_of(commit.spans, derived) || std::ranges::any_of(commit.basis, derived);
    const Stage stage = derives ? Stage::transform : Stage::load;

    const RangeSet before = completed_ranges(commit.basis, stage).clip(commit.range);
    const RangeSet after = completed_ranges(commit.spans, stage);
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
    result.checkpoint = moved_checkpoint(commit, checkpoint, result, read, chunk_size);
    result.changes = changes_of(commit);
    return result;
}

}  // namespace chainkeep
