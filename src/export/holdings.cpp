#include "export/holdings.hpp"

#include "catalogue/loaders.hpp"
#include "engine/repair/rework.hpp"
#include "execution/events/loader.hpp"
#include "store/state_tables.hpp"

namespace chainkeep::exporting {
namespace {

std::string_view cause_of(Gap::Why why) {
    switch (why) {
        case Gap::Why::missing: return "not stored";
        case Gap::Why::outside: return "outside what is stored";
        case Gap::Why::unavailable: return "not stored, as the node no longer had the data";
        case Gap::Why::left_out: return "left out by the runs that filled the store";
        case Gap::Why::expired: return "dropped by prune or --keep";
        case Gap::Why::raw_not_kept: return "stored without the node's replies";
    }
    std::unreachable();
}

}  // namespace

std::string Gap::describe() const {
    return fmt::format("{} lacks {}{}{}: {}", table, since || until ? "about " : "", chainkeep::describe(layer, range),
                       is_open ? " and all after it" : "", cause_of(why));
}

Holdings::Holdings(const Subject& subject) : subject_(subject) {
    last_change = subject.store.last_change();
    const auto checkpoints = subject.store.checkpoints();
    coverage_ = subject.store.coverage();
    // It is read after the coverage, so that it knows all the definitions that the runs name.
    catalogue_ = subject.catalogue->get();
    loader_ = catalogue_->find(subject.loader);
    is_raw_ = !std::ranges::contains(loader_->info().derived, subject.table.name, &Table::name);

    stored = is_raw_ ? coverage_.where(subject.loader, [](const Run& run) { return run.scope.raw; })
                     : loader_->derived(subject.table, coverage_);
    unwanted = coverage_.unwanted(subject.loader);
    if (is_raw_) unwanted.add(coverage_.completed(subject.loader, Stage::load));
    unwanted.remove(stored);
    if (const auto chain = checkpoint_of(catalogue_->chain_of(*loader_).name(), checkpoints); chain && chain->finalized)
        final_end = back_from(*chain->finalized + 1, loader_->reach());
    finalized = stored.clip({0, final_end});
    unlinked = unlinked_rows(*catalogue_, *loader_, coverage_);
    finalized.remove(unlinked);
}

Range Holdings::range_of(const Wanted& wanted) const {
    // What a backfill has yet to do before the first stored rows is a gap too.
    RangeSet begun = coverage_.where(subject_.loader, [](const Run& run) { return run.status != Status::unavailable; });
    begun.add(coverage_.planned(subject_.loader, Status::pending));
    begun.remove(unwanted);
    Range range{wanted.start.value_or(begun.hull().begin),
                wanted.end.value_or((stored.empty() ? begun : stored).hull().end)};
    // One given end that is beyond all of that must not pass as an empty range.
    if (wanted.start && !wanted.end) range.end = std::max(range.end, range.begin + 1);
    if (wanted.end && !wanted.start) range.begin = std::min(range.begin, back_from(range.end, 1));
    return range;
}

RangeSet Holdings::possible(Contracts contracts) const {
    const auto* events = loader_->as<execution::EventsLoader>();
    if (events == nullptr) return RangeSet(loader_->supported());
    const std::string& table = subject_.table.name;
    const bool is_shared = std::ranges::contains(execution::events_info().tables(), table, &Table::name);
    RangeSet watched;
    for (const execution::Watch& watch : events->definitions().watches) {
        if (!is_shared && !std::ranges::contains(watch.events, table, &execution::WatchedEvent::table)) continue;
        watched.add(watch.blocks);
        if (contracts == Contracts::from_their_earliest && !watch.is_on_factory())
            watched.add({watch.earliest, watch.blocks.end});
    }
    return watched;
}

bool Holdings::would_have_rows(Range gap) const {
    const uint64_t silence = loader_->longest_silence();
    return silence == 0 || gap.size() > silence ||
           loader_->describe_gap(gap, stretches_of(coverage_, *loader_, gap).front().scope.options).has_value();
}

/// The first that has a position is why it is lacking.
std::vector<std::pair<Gap::Why, RangeSet>> Holdings::causes() const {
    const std::string& loader = subject_.loader;
    RangeSet unwatched(all_positions);
    unwatched.remove(possible(Contracts::as_watched));
    return {{Gap::Why::expired, coverage_.planned(loader, Status::expired)},
            {Gap::Why::outside, unwatched},
            {Gap::Why::left_out, coverage_.planned(loader, Status::left_out)},
            {Gap::Why::raw_not_kept, unwanted},
            {Gap::Why::unavailable, coverage_.with_status(loader, Stage::load, Status::unavailable)},
            {Gap::Why::missing, RangeSet(coverage_.where(loader, [](const Run& /*any*/) { return true; }).hull())},
            {Gap::Why::outside, RangeSet(all_positions)}};
}

std::vector<Gap> Holdings::gaps(const Wanted& wanted, const RangeSet& elsewhere) const {
    const Range range = range_of(wanted);
    RangeSet lacking = possible(wanted.start ? Contracts::from_their_earliest : Contracts::as_watched).clip(range);
    lacking.remove(stored);
    lacking.remove(elsewhere);
    if (!wanted.is_explicit()) lacking.remove(unwanted);
    const bool is_estimate = subject_.layer() == Layer::execution;
    const bool is_open = wanted.start && !wanted.end && stored.hull().end <= range.begin;
    std::vector<Gap> found;
    for (const auto& [why, ranges] : causes()) {
        for (const Range gap : lacking.clip(ranges).ranges()) {
            if (!would_have_rows(gap)) continue;
            found.emplace_back(subject_.name(), subject_.layer(), subject_.loader, is_raw_, gap, why,
                               is_estimate && gap.begin == range.begin ? wanted.since : std::nullopt,
                               is_estimate && gap.end == range.end ? wanted.until : std::nullopt,
                               is_open && why == Gap::Why::outside);
        }
        lacking.remove(ranges);
    }
    std::ranges::sort(found, {}, &Gap::range);
    return found;
}

std::vector<Change> Holdings::changes_since(uint64_t change) const {
    Match kinds{{"kind"}};
    for (const ChangeKind kind : {ChangeKind::replaced, ChangeKind::rolled_back, ChangeKind::expired})
        kinds.values.emplace_back(name_of(kind));
    const StateTables& tables = state_tables(subject_.layer());
    const Search search{.range = {change + 1, no_end}, .matches = {kinds, {{"loader_name"}, {subject_.loader}}}};
    std::vector<Change> found;
    subject_.store.find(tables.changes, search, [&](const StoredRow& row) {
        // An entry names the last stage that changed.
        if (Change entry = tables.read_change(row); entry.stage == Stage::transform || is_raw_)
            found.push_back(std::move(entry));
    });
    return found;
}

}  // namespace chainkeep::exporting
