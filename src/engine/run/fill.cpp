#include "engine/run/fill.hpp"

#include "base/log.hpp"
#include "engine/run/backfill.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/provisional.hpp"
#include "engine/run/pruned.hpp"
#include "engine/run/reply_jobs.hpp"

namespace chainkeep {
namespace {

/// Fewer positions than this, on top of stored ones, count as keeping up with the head.
constexpr uint64_t few_positions = 1000;

/// The part of `range` whose rows no reorg will replace.
Range settled_part(const Runner& runner, Range range) {
    const Position known = runner.goal.settled_end;
    return range.clip({0, known != no_end ? known : settled_end_of(runner.indexer.store, runner.indexer.chain())});
}

/// One try at all that is due, which it adds to `begun`.
void fill_once(Runner& runner, Range range, Position known_oldest, RangeSet& begun, const RetryBudget& budget) {
    Indexer& indexer = runner.indexer;
    const Goal& goal = runner.goal;
    const Coverage coverage = indexer.store.coverage();
    RangeSet due = goal.due(coverage, range);
    if (due.empty()) return;
    if (goal.kind() != LoaderKind::chain && goal.redo == Redo::nothing) {
        // It begins where it can: a derived loader, not before its inputs do.
        const RangeSet reachable =
            goal.kind() == LoaderKind::fetched ? due : goal.possible(coverage, goal.loader.units_of(range));
        const auto checkpoint = indexer.store.checkpoint(goal.loader.name());
        if (!checkpoint || checkpoint->next_to_load == checkpoint->start || reachable.front().begin < checkpoint->start)
            indexer.store.commit(MoveStart{goal.loader.name(), reachable.front().begin});
    }
    if (goal.has_source && indexer.source != nullptr && goal.redo == Redo::nothing)
        set_aside_pruned(runner, coverage, range, known_oldest, budget);
    due.remove(runner.loss().ranges);
    begun.add(due);

    // Each job of a loader that looks back holds all that it looks back to.
    const bool is_sequential = indexer.chain().sequential_from() != no_end;
    Crew crew{.workers = goal.loader.looks_back() || is_sequential ? 1 : indexer.workers,
              .progress = indexer.progress_of(goal.loader),
              .is_sequential = is_sequential};
    if (due.size() >= few_positions || !indexer.is_following) {
        crew.between_pieces = [&, settled = settled_part(runner, range)](const std::stop_token& stop) {
            indexer.store.pack(goal.loader.info(), settled, {Packing::Rows::history, Packing::When::if_crowded}, stop);
        };
    }
    backfill(runner, due, crew, budget);
}

/// The source of a sparse chain may come to doubt what it gave earlier, which is then cleared and due again.
void fill_cleared(const Runner& runner, Range range, RangeSet& begun, const RetryBudget& budget) {
    if (!runner.goal.loader.info().is_sparse || !runner.goal.has_source) return;
    Goal goal = runner.goal;
    goal.redo = Redo::nothing;
    goal.on_unavailable = OnUnavailable::skip;
    Runner again(runner.indexer, goal);
    while (!goal.due(runner.indexer.store.coverage(), range).empty()) fill_once(again, range, 0, begun, budget);
}

void fill_chosen(Indexer& indexer, Chosen& chosen, const Pass& pass, const RetryBudget& budget) {
    const Loader& loader = chosen.loader;
    const std::string subject = loader.info().is_chain() ? "" : fmt::format("{}: ", loader.name());
    Goal goal(indexer, loader, pass.settled_end, pass.on_unavailable);
    goal.set_aside = chosen.cannot_widen;
    Runner runner(indexer, std::move(goal));
    const Range range = loader.info().is_chain() ? pass.range : with_margins(indexer, loader, pass.range);
    Failures failures;
    try {
        confirm_provisional(runner, chosen, budget);
        // A commit to its input also clears its rows beyond that commit's range.
        fill(runner, loader.looks_back() ? all_positions : range, budget);
    } catch (const NotYet& wait) {
        if (!indexer.is_following) failures.add(subject + wait.what());
    } catch (const GaveUp& error) {
        failures.add(subject + error.what());
    }
    if (const auto loss = describe_loss(runner)) {
        const RangeSet loaded = indexer.store.coverage().completed(loader.name(), Stage::load);
        const bool has_nothing = !loader.info().is_chain() && loaded.empty();
        if (!loader.info().is_chain()) chosen.cannot_widen.add(runner.loss().ranges.clip(loaded));
        if (chosen.named && (pass.on_unavailable == OnUnavailable::retry || has_nothing)) {
            failures.add(*loss);
        } else {
            log::warning("{}{}", *loss,
                         subject.empty() ? "; what the store lacks before that is marked unavailable" : "");
        }
    }
    failures.throw_if_any();
}

std::optional<std::string> why_not_served(const Indexer& indexer, const Goal& goal, const Link& newest,
                                          const RetryBudget& budget) {
    const auto ask = [&](double seconds) -> std::optional<std::string> {
        try {
            return ReplyJobs(indexer, goal).probe(newest, {std::min(budget.retry_seconds, seconds), budget.stop});
        } catch (const GaveUp& error) {
            return error.what();
        } catch (const Retryable& error) {
            return error.what();
        }
    };
    if (!ask(1)) return std::nullopt;
    // An outage says nothing of this loader, so it is waited out.
    indexer.source->survey(budget);
    constexpr double longer_than_a_hiccup = 10;
    auto why = ask(longer_than_a_hiccup);
    if (why) indexer.source->survey(budget);
    return why;
}

}  // namespace

void fill(Runner& runner, Range range, const RetryBudget& budget) {
    Store& store = runner.indexer.store;
    RangeSet begun;
    std::exception_ptr failure;
    for (Position known_oldest = 0;;) {
        try {
            fill_once(runner, range, known_oldest, begun, budget);
            fill_cleared(runner, range, begun, budget);
        } catch (const Unavailable& pruned) {
            if (runner.goal.redo != Redo::nothing || runner.goal.kind() != LoaderKind::chain) throw;
            // The nodes pruned under us, or the first look met only blocks that have no receipts to lose.
            known_oldest = pruned.position + 1;
            continue;
        } catch (const GaveUp&) {
            failure = std::current_exception();
        }
        break;
    }

    // A follower packs by the clock what it adds bit by bit, and the next run packs what a small repair has left.
    const bool is_little = begun.size() < few_positions;
    const bool is_packed_later = is_little && (runner.indexer.is_following || runner.goal.redo != Redo::nothing);
    if (!begun.empty() && !is_packed_later) {
        const bool goes_on =
            is_little && begun.front().begin > 0 &&
            store.coverage().completed(runner.goal.loader.name(), Stage::load).contains(begun.front().begin - 1);
        store.pack(runner.goal.loader.info(), settled_part(runner, range),
                   {goes_on ? Packing::Rows::head : Packing::Rows::history, Packing::When::now}, budget.stop);
    }
    // No rows are new, but an earlier run may have been killed before it had built its indexes.
    if (begun.empty() && !runner.indexer.is_following)
        store.pack(runner.goal.loader.info(), {}, {Packing::Rows::head, Packing::When::if_crowded}, budget.stop);
    if (failure) std::rethrow_exception(failure);
}

void fill_chain(Indexer& indexer, const Pass& pass, const RetryBudget& budget) {
    if (indexer.stores_chain()) fill_chosen(indexer, indexer.chosen.front(), pass, budget);
}

void fill_others(Indexer& indexer, const Pass& pass, const RetryBudget& budget) {
    Failures failures;
    for (Chosen& chosen : indexer.others()) failures.collect([&] { fill_chosen(indexer, chosen, pass, budget); });
    failures.throw_if_any();
}

Position settled_end_of(StateReader& store, const Loader& chain) {
    const auto finalized = store.checkpoint(chain.name()).and_then([](const Checkpoint& of) { return of.finalized; });
    return finalized ? *finalized + 1
                     : back_from(store.coverage().end_of(chain.name(), Stage::load), ChainView::deepest_reorg);
}

std::optional<std::string> describe_loss(Runner& runner) {
    const auto [ranges, cause] = runner.loss();
    const LoaderInfo& info = runner.goal.loader.info();
    if (ranges.empty()) return std::nullopt;
    if (info.is_chain()) return cause;
    return fmt::format("{} is unavailable for {} of {}: {}", info.name, ranges.size(),
                       describe(info.layer, ranges.hull()), cause);
}

Range with_margins(const Indexer& indexer, const Loader& loader, Range range) {
    if (range.empty()) return range;
    Range needed = range;
    for (const Chosen& chosen : indexer.chosen) {
        if (!std::ranges::contains(chosen.loader.info().inputs, loader.name())) continue;
        const Range margins = chosen.loader.needs(loader.info(), with_margins(indexer, chosen.loader, range));
        if (!margins.empty()) needed = needed.hull(margins);
    }
    return needed;
}

void begin_loaders(Indexer& indexer, Range range, const std::optional<Link>& newest, const RetryBudget& budget) {
    const Coverage coverage = indexer.store.coverage();
    std::vector<std::string_view> left_out;
    std::erase_if(indexer.chosen, [&](const Chosen& chosen) {
        const LoaderInfo& info = chosen.loader.info();
        if (chosen.named || !newest || info.is_chain()) return false;
        if (info.kind() == LoaderKind::derived)
            return std::ranges::find_first_of(info.inputs, left_out) != info.inputs.end();
        const Goal goal(indexer, chosen.loader);
        const auto why =
            goal.lacking(coverage, range).empty() ? std::nullopt : why_not_served(indexer, goal, *newest, budget);
        if (!why) return false;
        log::info("leaving out {}, which the node cannot serve: {}", info.name, *why);
        left_out.push_back(info.name);
        return true;
    });

    const auto checkpoints = indexer.store.checkpoints();
    Commit commit;
    for (const Chosen& chosen : indexer.chosen) {
        const Loader& loader = chosen.loader;
        const Range units = loader.units_of(range);
        if (loader.info().is_chain() || units.empty() || checkpoint_of(loader.name(), checkpoints)) continue;
        commit.steps.emplace_back(MoveStart{loader.name(), units.begin});
        if (const auto mark = finalized_mark(loader, indexer.source->view().settled_end()))
            commit.steps.emplace_back(Finalize{loader.name(), *mark});
    }
    if (!commit.steps.empty()) indexer.store.draft()->commit(commit);
}

}  // namespace chainkeep
