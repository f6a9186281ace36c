#include "engine/run/provisional.hpp"

#include "base/log.hpp"
#include "engine/run/reply_jobs.hpp"
#include "engine/run/row_digests.hpp"
#include "engine/run/stored_chain.hpp"
#include "store/state_tables.hpp"

namespace chainkeep {
namespace {

RangeSet recently_replaced(StoreReader& store) {
    // Far more than there are between two finalized blocks.
    constexpr size_t most_reorgs = 64;
    const StateTables& tables = state_tables(store.layer());
    const Rows reorgs = store.search(tables.reorgs, {.descending = true, .limit = most_reorgs}).rows;
    const Cells& firsts = reorgs.columns[tables.reorgs.index_of(tables.start_column)];
    const Cells& lasts = reorgs.columns[tables.reorgs.index_of(tables.end_column)];
    RangeSet replaced;
    for (size_t row = 0; row < reorgs.count; ++row)
        replaced.add({firsts.number<Position>(row), lasts.number<Position>(row) + 1});
    return replaced;
}

/// Commits the rows only if they differ from the stored ones, so that the log of changes has no false entry.
class IfDifferent : public Draft {
  public:
    IfDifferent(const Indexer& indexer, const LoaderInfo& loader, const Job& job)
        : indexer_(indexer), loader_(loader), job_(job), draft_(indexer.store.draft()), fetched_(loader) {}

    void add(const Rows& rows) override {
        fetched_.add(rows);
        draft_->add(rows);
    }

    void commit(const Commit& commit) override {
        RowDigests stored(loader_);
        differs =
            std::ranges::any_of(job_.scope.derived ? loader_.derived : Tables{loader_.raw}, [&](const Table* table) {
                stored.add_stored(indexer_.store, *table, job_.range);
                return !stored.differences(*table, fetched_).empty();
            });
        if (!differs) return;
        Commit whole{clear_dependents(indexer_.catalogue, job_.coverage, loader_, job_.range), commit.guard};
        whole.steps.emplace_back(*commit.replacement());
        draft_->commit(whole);
    }

    bool differs = false;

  private:
    const Indexer& indexer_;
    const LoaderInfo& loader_;
    const Job& job_;
    std::unique_ptr<Draft> draft_;
    RowDigests fetched_;
};

class Confirmation {
  public:
    Confirmation(Runner& runner, const RetryBudget& budget)
        : runner_(runner),
          store_(runner.indexer.store),
          loader_(*runner.goal.loader.as<FetchedLoader>()),
          budget_(budget) {}

    void run(Chosen& chosen, Position mark) {
        const Position end = std::max(mark + 1, ripe_end(runner_.indexer.source->view().head.position + 1));
        if (end <= chosen.confirmed_end && mark <= chosen.finalized) return;
        const auto checkpoint = store_.checkpoint(loader_.name());
        if (!checkpoint) return;
        const Coverage coverage = store_.coverage();
        // A run confirms what is ripe before it stores more, so the last stored rows tell how far earlier ones came.
        const Position stored_end = coverage.end_of(loader_.name(), Stage::load);
        const Position first = std::max({checkpoint->finalized.value_or(mark) + 1, chosen.confirmed_end,
                                         stored_end == 0 ? 0 : ripe_end(loader_.last_input_of({0, stored_end}) + 1)});
        for (const Position position : doubtful_in({first, end}, coverage)) {
            chosen.confirmed_end = position;
            const Range unit{position, position + loader_.unit()};
            // The replies after it may be copies of it.
            if (ask_again(unit) && loader_.replies().may_repeat) ask_again({unit.end, no_end});
        }
        chosen.confirmed_end = end;
        if (mark > checkpoint->finalized) store_.commit(Finalize{loader_.name(), mark});
        chosen.finalized = mark;
    }

  private:
    /// The questions before this are old enough to be asked again, once the chain has reached `chain_end`.
    Position ripe_end(Position chain_end) const {
        return back_from(chain_end, std::max<uint64_t>(4, runner_.indexer.chain().epoch_size() / 2) + loader_.reach());
    }

    /// The stored questions of `range` that depend on an empty or a replaced position.
    std::vector<Position> doubtful_in(Range range, const Coverage& coverage) const {
        const Range stored = coverage.completed(loader_.name(), Stage::load).clip(range).hull();
        if (stored.empty()) return {};
        const LoaderInfo& chain = runner_.indexer.chain().info();
        const auto depended_on = [&](Range of) { return Range{back_from(of.begin, 1), of.end + loader_.reach()}; };
        RangeSet unsure = coverage.completed(chain.name, Stage::load).clip(depended_on(stored));
        for (const Position held : stored_hashes(store_, chain, depended_on(stored)) | std::views::keys)
            unsure.remove({held, held + 1});
        unsure.add(recently_replaced(store_));

        std::vector<Position> found;
        for (const Run& run : coverage.runs(loader_.name())) {
            const Range part = run.range.clip(range);
            if (!run.completed(Stage::load) || part.empty() || unsure.clip(depended_on(part)).empty()) continue;
            for (const auto& question :
                 loader_.questions(loader_.units_of(part), run.scope.options, inputs_of(store_, coverage))) {
                const Position at = question->position();
                if (part.contains(at) && !unsure.clip(depended_on({at, at + 1})).empty()) found.push_back(at);
            }
        }
        return found;
    }

    /// Fetches again the stored run that `range` starts with, as widely as it was fetched. True if the rows changed.
    bool ask_again(Range range) const {
        const auto run = store_.coverage().last_completed(loader_.name(), Stage::load, range.begin + 1);
        if (!run || !run->range.contains(range.begin)) return false;
        Goal as_stored = runner_.goal;
        as_stored.scope = run->scope;
        Job job = plan_refetch(store_, as_stored, run->range.clip(range));
        if (job.basis.empty()) throw StaleBasis();
        IfDifferent draft(runner_.indexer, loader_.info(), job);
        job.way = Fetch{.asks_afresh = true};
        job.audit = &draft;
        const std::string subject = describe(store_.layer(), job.range);
        try {
            runner_.run(job, budget_);
        } catch (const NotKept& lack) {
            log::info("{} for {} stays as it was first told: {}", loader_.name(), subject, lack.what());
        }
        if (draft.differs) log::info("the node now gives other {} for {}", loader_.name(), subject);
        return draft.differs;
    }

    Runner& runner_;
    Store& store_;
    const FetchedLoader& loader_;
    const RetryBudget& budget_;
};

}  // namespace

std::optional<Position> finalized_mark(const Loader& loader, Position settled_end) {
    const auto* fetched = loader.as<FetchedLoader>();
    if (fetched == nullptr || !fetched->replies().needs_state) return std::nullopt;
    return back_from(settled_end, loader.reach() + 1);
}

void confirm_provisional(Runner& runner, Chosen& chosen, const RetryBudget& budget) {
    const auto mark = finalized_mark(chosen.loader, runner.goal.settled_end);
    if (!mark || runner.indexer.source == nullptr) return;
    const std::scoped_lock lock(chosen.confirming);
    for (Retry tries(budget, /*ways=*/3);;) {
        try {
            return Confirmation(runner, budget).run(chosen, *mark);
        } catch (const StaleBasis& conflict) {
            tries.after_failure(conflict.what());
        }
    }
}

}  // namespace chainkeep
