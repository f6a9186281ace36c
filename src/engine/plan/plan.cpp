#include "engine/plan/plan.hpp"

namespace chainkeep {
namespace {

/// Plans one job, from the spans of the chunks around it.
class Planner {
  public:
    Planner(StoreReader& store, const Goal& goal, Range piece) : goal_(goal), loader_(goal.loader) {
        if (goal.kind() != LoaderKind::chain) {
            job_.guard.last_change = store.last_change();
            job_.coverage = store.coverage();
        }
        if (!piece.empty())
            spans_ = store.spans(loader_.info(), cells_over(piece, loader_.info().chunk_size(store.chunk_size())));
    }

    std::optional<Job> first_due(Range piece) && {
        Coverage own;
        for (const Span& span : spans_) own.add(span);
        RangeSet due = goal_.lacking(own, piece);
        if (!due.empty()) due = due.clip(goal_.possible(job_.coverage, due.hull()));
        if (due.empty()) return std::nullopt;
        Range range = due.front();
        if (goal_.kind() == LoaderKind::chain && goal_.redo == Redo::all) return std::move(*this).load(range);

        // A job ends where what is loaded changes, so that it widens no more than it must.
        const auto loaded = loaded_from(range);
        range.end = std::min(range.end, loaded ? loaded->range.end : first_loaded_after(range.begin));
        if (loaded && loader_.info().is_sparse && goal_.has_source)
            return std::move(*this).extend(range, *loaded, goal_.done(own, Stage::load));
        const bool has_replies = loaded && goal_.kind() != LoaderKind::derived && goal_.redo != Redo::all &&
                                 (!goal_.has_source || (loaded->scope.raw && goal_.is_loaded(*loaded)));
        return has_replies ? std::move(*this).replay(range, *loaded) : std::move(*this).load(range);
    }

    Job load(Range range) && {
        for (const Span& span : spans_) {
            if (takes_whole_spans() && span.completed(Stage::load) && span.range.overlaps(range))
                range = range.hull(span.range);
        }
        if (goal_.kind() == LoaderKind::derived) job_.way = Derive{};
        // Replies are fetched again by force because they are in doubt, and so is all that was derived from them.
        if (goal_.kind() == LoaderKind::fetched && goal_.redo == Redo::all) job_.way = Fetch{.changes = range};
        settle_on(range);
        return std::move(job_);
    }

  private:
    /// Only at the ends of its spans does a chain have hashes to check. A sparse chain's spans are too wide for that.
    bool takes_whole_spans() const { return goal_.kind() == LoaderKind::chain && !loader_.info().is_sparse; }

    /// A sparse chain's kept replies are enough where they are `sufficient`, and are added to elsewhere.
    Job extend(Range range, const Span& loaded, const RangeSet& sufficient) && {
        const RangeSet enough = sufficient.clip(range);
        const bool is_enough = enough.contains(range.begin);
        if (!enough.empty()) range.end = is_enough ? enough.front().end : enough.front().begin;
        if (is_enough && loaded.scope.raw) return std::move(*this).replay(range, loaded);
        if (loaded.scope.raw) job_.way = Fetch{.kept = loaded.scope.options};
        return std::move(*this).load(range);
    }

    /// The loaded span at the start of `range`, joined with the like ones that follow it there.
    std::optional<Span> loaded_from(Range range) const {
        std::optional<Span> joined;
        for (const Span& span : spans_) {
            if (!span.completed(Stage::load) || !span.range.overlaps(range)) continue;
            if (span.range.contains(range.begin)) {
                joined = span;
            } else if (joined && joined->range.end == span.range.begin && joined->is_like(span) &&
                       joined->edges.last == span.edges.parent) {
                joined->range.end = span.range.end;
                joined->edges = joined->edges.then(span.edges);
            }
        }
        return joined;
    }

    Position first_loaded_after(Position position) const {
        const auto found = std::ranges::find_if(
            spans_, [&](const Span& span) { return span.completed(Stage::load) && span.range.begin > position; });
        return found == spans_.end() ? no_end : found->range.begin;
    }

    /// A chain's blocks are read out to the nearest edges of spans, which know their hashes.
    Job replay(Range range, const Span& loaded) && {
        Replay way{loaded.range, loaded.edges};
        for (const Span& span : spans_) {
            if (!goal_.is_derived(span) || !span.range.overlaps(way.input)) continue;
            if (span.range.end <= range.begin) {
                way.input.begin = span.range.end;
                way.edges.begin_after(span.edges);
            } else {
                way.input.end = span.range.begin;
                way.edges.end_before(span.edges);
            }
        }
        job_.way = way;
        settle_on(range);
        job_.scope = {.derived = true,
                      .options = goal_.kind() == LoaderKind::chain ? job_.scope.options : loaded.scope.options};
        return std::move(job_);
    }

    void settle_on(Range range) {
        job_.range = range;
        job_.basis = completed_within(spans_, range);
        job_.scope = widened(loader_, goal_.scope, job_.basis);
        if (goal_.kind() == LoaderKind::chain) return;
        // A node's answers depend on the chain whether or not the loader reads its blocks.
        guard(goal_.catalogue.chain().name(), Stage::load, loader_.Loader::inputs_of(range, job_.coverage));
        for (const std::string_view input : loader_.info().inputs)
            guard(input, loader_.input_stage(), loader_.inputs_of(range, job_.coverage));
    }

    /// Rows that are added beside the inputs change nothing, unless the loader looks back to them.
    void guard(std::string_view input, Stage stage, Range range) {
        const RangeSet completed = job_.coverage.completed(input, stage).clip(range);
        if (loader_.looks_back() && input != goal_.catalogue.chain().name())
            return job_.guard.inputs.push_back({input, stage, range, completed});
        for (const Range part : completed.ranges()) job_.guard.inputs.push_back({input, stage, part, RangeSet(part)});
    }

    const Goal& goal_;
    const Loader& loader_;
    std::vector<Span> spans_;
    Job job_;
};

}  // namespace

std::optional<Job> plan_job(StoreReader& store, const Goal& goal, Range piece) {
    piece = goal.loader.units_of(piece);
    return piece.empty() ? std::nullopt : Planner(store, goal, piece).first_due(piece);
}

Job plan_refetch(StoreReader& store, const Goal& goal, Range range) {
    return Planner(store, goal, range).load(range);
}

Scope widened(const Loader& loader, Scope scope, const std::vector<Span>& basis) {
    for (const Span& span : basis) {
        scope = {scope.raw || span.scope.raw, scope.derived || span.scope.derived,
                 loader.unite(std::move(scope.options), span.scope.options)};
    }
    return scope;
}

std::vector<CommitStep> clear_dependents(const Catalogue& catalogue, const Coverage& coverage, const LoaderInfo& input,
                                         Range changed) {
    std::vector<Clear> gone{{&input, changed}};
    for (const Loader* loader : catalogue.loaders()) {
        RangeSet stale;
        for (const Clear& earlier : gone) {
            if (loader->name() != input.name && (earlier.loader->is_chain() || loader->reads(*earlier.loader)))
                stale.add(loader->depending_on(earlier.range, coverage));
        }
        if (!stale.empty()) gone.push_back({&loader->info(), stale.hull()});
    }
    return {gone.begin() + 1, gone.end()};
}

}  // namespace chainkeep
