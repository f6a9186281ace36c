#include "engine/plan/goal.hpp"

namespace chainkeep {

Goal::Goal(const Indexer& indexer, const Loader& of, Position settled, OnUnavailable unavailable)
    : catalogue(indexer.catalogue),
      loader(of),
      has_source(indexer.source != nullptr),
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

bool Goal::is_loaded(const Run& run) const {
    return redo != Redo::all && run.completed(Stage::load) && (run.scope.raw || !scope.raw) && has_options(run);
}

bool Goal::is_derived(const Run& run) const {
    return redo == Redo::nothing && run.completed(Stage::transform) && run.loader_version == loader.info().version &&
           has_options(run);
}

RangeSet Goal::done(const Coverage& coverage, Stage stage) const {
    RangeSet found;
    for (const Run& run : coverage.runs(loader.name())) {
        if (stage == Stage::load ? !is_loaded(run) : !is_derived(run)) continue;
        found.add(run.range);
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
    const uint64_t unit = loader.unit();
    const std::string_view chain = catalogue.chain().name();
    // The units that begin in a range and end, with all that they reach, before its end.
    const auto whole_within = [&](Range known, uint64_t reach) {
        const Position end = back_from(known.end, reach);
        return Range{cell_of(known.begin + unit - 1, unit).begin, end == 0 ? 0 : cell_of(end - 1, unit).end};
    };
    if (has_source && kind() == LoaderKind::fetched && range.end + loader.reach() > settled_end)
        range =
            range.clip(whole_within({0, std::max(settled_end, coverage.end_of(chain, Stage::load))}, loader.reach()));

    RangeSet found(range);
    for (const std::string_view input : loader.info().inputs) {
        RangeSet with_input;
        for (const Range run : coverage.completed(input, input_stage()).ranges())
            with_input.add(whole_within(run, input == chain ? loader.reach() : unit - 1));
        found = found.clip(with_input);
    }
    return found;
}

RangeSet Goal::due(const Coverage& coverage, Range range) const {
    const RangeSet found = lacking(coverage, range);
    return found.empty() ? found : found.clip(possible(coverage, found.hull()));
}

}  // namespace chainkeep
