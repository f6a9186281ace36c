#include "engine/plan/ask.hpp"

#include "base/log.hpp"
#include "engine/run/fill.hpp"

namespace chainkeep {
namespace {

Ask::Revives revival_by(const Indexer& indexer, const Bounds& bounds) {
    if (!bounds.has_start()) return Ask::Revives::nothing;
    return indexer.scope.raw && !bounds.keep_raw ? Ask::Revives::rows_and_raw : Ask::Revives::rows;
}

void tell_of_skipped(const Indexer& indexer, const RangeSet& skipped) {
    if (skipped.empty()) return;
    log::info("passing over {}{}, which no run has asked for; --start-{} {} would fetch them",
              indexer.describe(skipped.front()), skipped.size() > skipped.front().size() ? " and more" : "",
              unit_of(indexer.store.layer()), skipped.front().begin);
}

std::optional<std::string> date_of(const Indexer& indexer, Position position, const std::stop_token& stop) {
    try {
        return indexer.source->time_of(position, {.stop = stop}).transform(to_date);
    } catch (const GaveUp&) {
        return std::nullopt;
    } catch (const Retryable&) {
        return std::nullopt;
    } catch (const Unavailable&) {
        return std::nullopt;
    }
}

/// It leaves out the dates that the nodes do not give at once.
std::string describe_with_dates(const Indexer& indexer, Range range, const std::stop_token& stop) {
    const Layer layer = indexer.store.layer();
    const auto first = date_of(indexer, range.begin, stop);
    if (range.end == no_end)
        return fmt::format("from {} {}{} on", unit_of(layer), range.begin, first ? " (" + *first + ")" : "");
    const auto last = first && range.size() > 1 ? date_of(indexer, range.end - 1, stop) : first;
    if (!last) return describe(layer, range);
    return fmt::format("{} ({})", describe(layer, range), first == last ? *first : *first + " to " + *last);
}

}  // namespace

Ask request_for(const Indexer& indexer, const Chosen& chosen, const Bounds& bounds, Range range,
                const Coverage& coverage) {
    const Loader& loader = chosen.loader;
    const Ask::Revives revives = revival_by(indexer, bounds);
    const Range wanted = loader.info().is_chain() ? range : loader.units_of(with_margins(indexer, loader, range));
    // A derived loader is wanted wherever it has its inputs, unless it has expired.
    if (loader.info().kind() == LoaderKind::derived)
        return {
            .loader = loader.name(), .range = coverage.unwanted(loader.name()).clip(wanted).hull(), .revives = revives};
    // One that nobody named may yet be dropped.
    const bool is_sure = chosen.named || coverage.end_of(loader.name(), Stage::load) > 0;
    const ChainView view = indexer.source->view();
    const Position sure_end =
        back_from(std::min(view.settled_end(), bounds.safe_end(view)), loader.reach() + loader.unit() - 1);
    return {loader.name(), wanted, is_sure ? sure_end : 0, revives,
            bounds.has_start() ? RangeSet() : coverage.unwanted(indexer.chain().name()).clip(range)};
}

void record_request(Indexer& indexer, const Bounds& bounds, Range range, Range blocks) {
    const Coverage before = indexer.store.coverage();
    const std::string_view chain = indexer.chain().name();
    if (!bounds.has_start()) tell_of_skipped(indexer, before.planned(chain, Status::left_out).clip(range));
    Coverage after = before;
    Commit commit;
    for (const Chosen& chosen : indexer.chosen) {
        const Ask ask = request_for(indexer, chosen, bounds, chosen.loader.info().is_chain() ? blocks : range, before);
        if (ask.range.empty()) continue;
        record(ask, after);
        commit.steps.emplace_back(ask);
    }
    // The store's start could not move below its floor until now.
    if (indexer.stores_chain() && bounds.has_start() && before.planned(chain, Status::expired).contains(blocks.begin) &&
        before.completed(chain, Stage::load).clip({0, blocks.begin}).empty())
        commit.steps.emplace_back(MoveStart{chain, blocks.begin});
    if (after != before) indexer.store.draft()->commit(commit);
}

void tell_plan(Indexer& indexer, Range range, const std::stop_token& stop) {
    const auto names = indexer.chosen | std::views::transform([](const Chosen& one) { return one.loader.name(); });
    log::info("{} of the {} layer: {}", fmt::join(names, ", "), name_of(indexer.store.layer()),
              describe_with_dates(indexer, range, stop));
}

}  // namespace chainkeep
