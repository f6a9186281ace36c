#include "engine/plan/goal.hpp"

namespace chainkeep {

Goal::Goal(const Indexer& indexer, const Loader& of, Position settled, OnUnavailable unavailable)
    : catalogue(indexer.catalogue),
      loader(of),
      has_source(indexer.source_of(of) != nullptr),
      settled_end(settled),
      on_unavailable(unavailable) {
    set_scope(indexer.scope);
}

void Goal::set_scope(const Scope& wanted) {
    scope = {wanted.raw && loader.info().raw != nullptr, wanted.derived,
             loader.options_at(Stage::transform, wanted.options)};
}

bool Goal::has_options(const Run& run) const {
    // Without a source, replies are derived as widely as they were fetched.
    if (kind() == LoaderKind::fetched && !has_source) return true;
    return loader.covers(run.scope.options, loader.options_at(run.stage, scope.options));
}

bool Goal::is_complete(const Run& run, Stage stage) const {
    if (!run.completed(stage)) return false;
    return stage == Stage::load ? redo != Redo::all && (run.scope.raw || !scope.raw)
                                : redo == Redo::nothing && run.loader_version == loader.info().version;
}

bool Goal::is_loaded(const Run& run) const {
    return is_complete(run, Stage::load) && has_options(run);
}

bool Goal::is_derived(const Run& run) const {
    return is_complete(run, Stage::transform) && has_options(run);
}

RangeSet Goal::done(const Coverage& coverage, Stage stage) const {
    RangeSet found;
    const RangeSet raw_expired = coverage.planned(loader.name(), Status::raw_expired);
    for (const Run& run : coverage.runs(loader.name())) {
        const Range covered =
            run.range.clip({0, has_options(run) ? no_end : loader.first_affected(run.scope.options, scope.options)});
        if (is_complete(run, stage)) {
            found.add(covered);
        } else if (stage == Stage::load && run.completed(stage) && redo != Redo::all) {
            found.add(raw_expired.clip(covered));
        } else {
            continue;
        }
        found.remove(loader.outgrown(run));
    }
    return found;
}

RangeSet Goal::lacking(const Coverage& coverage, Range range) const {
    range = loader.units_of(range);
    const RangeSet loaded = done(coverage, Stage::load);
    RangeSet found;
    if (has_source || kind() == LoaderKind::derived) {
        found.add(range);
        found.remove(loaded);
        found.remove(set_aside);
        // Nothing may be skipped that later positions depend on.
        const auto* chain = loader.as<ChainLoader>();
        found.remove(coverage.unwanted(loader.name()).clip({0, chain != nullptr ? chain->sequential_from() : no_end}));
        if (on_unavailable == OnUnavailable::skip)
            found.remove(coverage.with_status(loader.name(), Stage::load, Status::unavailable));
    }
    if (scope.derived) {
        RangeSet underived = loaded.clip(range);
        underived.remove(done(coverage, Stage::transform));
        found.add(underived);
    }
    return found;
}

RangeSet Goal::possible(const Coverage& coverage, Range range) const {
    const std::string_view chain = catalogue.chain().name();
    if (has_source && kind() == LoaderKind::fetched && range.end + loader.reach() > settled_end) {
        const Position known_end = std::max(settled_end, coverage.end_of(chain, Stage::load));
        range = range.clip(loader.units_within({0, known_end}, loader.reach()));
    }
    return loader.with_inputs(coverage, chain).clip(range);
}

RangeSet Goal::due(const Coverage& coverage, Range range) const {
    const RangeSet found = lacking(coverage, range);
    return found.empty() ? found : found.clip(possible(coverage, found.hull()));
}

}  // namespace chainkeep
