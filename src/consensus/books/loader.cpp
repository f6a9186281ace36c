#include "consensus/books/loader.hpp"

#include "consensus/blocks/loader.hpp"
#include "consensus/books/departures.hpp"
#include "consensus/books/deposits.hpp"
#include "consensus/books/duties.hpp"
#include "consensus/books/tables.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/snapshots.hpp"

namespace chainkeep::consensus {
namespace {

std::vector<const Dataset*> input_datasets() {
    return {&rewards(),         &attestation_rewards(), &sync_committee_rewards(),
            &proposer_duties(), &attestation_duties(),  &sync_participation(),
            &queued_deposits(), &next_consolidations(), &leaving_validators(),
            &validators()};
}

/// Tells whether a day's inputs were kept for a validator.
class Kept {
  public:
    Kept(const Network& network, const Coverage& coverage, const DayInputs& inputs)
        : slots_per_epoch_(network.spec->slots_per_epoch()) {
        for (const Dataset* dataset : input_datasets()) {
            const bool is_snapshot = dataset == &validators();
            const Range read = is_snapshot ? Range{inputs.day.begin - 1, inputs.day.begin} : inputs.with_margins;
            for (const Run& run : coverage.runs(dataset->info.name)) {
                if (!run.completed(Stage::transform) || !run.range.overlaps(read)) continue;
                filters_.emplace_back(&network.filters->of(option_of(run.scope.options, Filters::option)),
                                      is_snapshot ? std::nullopt : std::optional(run.range.clip(read).end));
            }
        }
    }

    /// Nothing is missing of the rewards and duties from before a validator's activation.
    bool includes(uint64_t index, uint64_t activation_epoch) const {
        return std::ranges::all_of(filters_, [&](const auto& one) {
            const auto& [filter, end] = one;
            return filter->keeps(index) || (end && (*end - 1) / slots_per_epoch_ < activation_epoch);
        });
    }

  private:
    uint64_t slots_per_epoch_;
    /// Each with the end of the rewards or duties that it was used for.
    std::vector<std::pair<const ValidatorFilter*, std::optional<Position>>> filters_;
};

Ledger open_accounts(const DayInputs& inputs, const Kept& kept, DayDeposits& deposits) {
    const Range day = inputs.day;
    Ledger ledger(day);
    inputs.scan(validators(), {"balance", "effective_balance", "pubkey", "activation_epoch", "withdrawable_epoch"},
                {day.end - 1, day.end}, [&](const StoredRow& row) {
                    const uint64_t index = row.number("validator_index");
                    if (!kept.includes(index, row.number("activation_epoch"))) return;
                    Account& account = ledger.open(index);
                    account.closing_balance = gwei(row, "balance");
                    account.effective_balance = gwei(row, "effective_balance");
                    account.withdrawable_slot =
                        std::min(row.number("withdrawable_epoch"), day.end) * inputs.spec.slots_per_epoch();
                    deposits.identify(row.text("pubkey"), index);
                });
    inputs.scan(validators(), {"balance", "effective_balance", "slashed"}, {day.begin - 1, day.begin},
                [&](const StoredRow& row) {
                    Account* account = ledger.find(row.number("validator_index"));
                    if (account == nullptr) return;
                    account->is_new = false;
                    account->is_slashed = row.number("slashed") != 0;
                    account->opening_balance = gwei(row, "balance");
                    account->effective_balance = std::max(account->effective_balance, gwei(row, "effective_balance"));
                });
    return ledger;
}

}  // namespace

const LoaderInfo& books_info() {
    static const LoaderInfo info = [] {
        LoaderInfo declared{.name = "validator_days",
                            .version = 1,
                            .derived = {&validator_days_table(), &unexplained_days_table()},
                            .inputs = {blocks_info().name}};
        for (const Dataset* dataset : input_datasets()) declared.inputs.push_back(dataset->info.name);
        return declared;
    }();
    return info;
}

Range BooksLoader::supported() const {
    const Range known = network_.spec->known_slots().clip({network_.spec->start_of(Fork::altair), no_end});
    return known.empty() ? Range{} : calendar_.days_within(known);
}

RangeSet BooksLoader::with_inputs(const Coverage& coverage, std::string_view chain) const {
    RangeSet days(supported());
    const auto require = [&](const RangeSet& stored, bool is_daily) {
        RangeSet having;
        // Of a daily input, a day needs only its own last slot and the one before its first.
        for (const Range range : stored.ranges())
            having.add(is_daily ? calendar_.whole_days_in({range.begin + 1, range.end}) : calendar_.days_within(range));
        days = days.clip(having);
    };
    require(coverage.completed(chain, Stage::transform), /*is_daily=*/false);
    for (const Dataset* dataset : input_datasets()) {
        const bool is_snapshot = dataset->cadence == Cadence::snapshots;
        RangeSet stored = coverage.where(dataset->info.name, [&](const Run& run) {
            const Snapshots snapshots = Snapshots::of(run.scope.options);
            return run.completed(Stage::transform) && (!is_snapshot || snapshots.daily || snapshots.all_slots);
        });
        stored.add({0, network_.spec->start_of(dataset->since)});
        require(stored, is_snapshot || dataset->cadence == Cadence::each_day);
    }
    return days;
}

/// It has the margin at each end of a day that is in the range, as another run may store the rest of that day.
Range BooksLoader::needs(const LoaderInfo& /*input*/, Range range) const {
    range = range.clip(supported());
    if (range.empty()) return {};
    const auto [first_midnight, last_midnight] = calendar_.whole_days_in(range);
    Range needed = range;
    if (first_midnight < range.end)
        needed.begin = std::min(range.begin, calendar_.with_margins({first_midnight, range.end}).begin);
    if (last_midnight > range.begin)
        needed.end = std::max(range.end, calendar_.with_margins({range.begin, last_midnight}).end);
    return needed;
}

Range BooksLoader::inputs_of(Range units, const Coverage& /*coverage*/) const {
    return calendar_.with_margins(calendar_.days_over(units));
}

Range BooksLoader::depending_on(Range changed, const Coverage& /*coverage*/) const {
    return calendar_.days_reading(changed);
}

std::optional<std::string> BooksLoader::describe_gap(Range gap, const LoaderOptions& /*options*/) const {
    return fmt::format("the books from {} on are not yet derived", to_date(calendar_.midnight_before(gap.begin)));
}

std::vector<Remark> BooksLoader::discrepancies(const TableScan& scan, Range range) const {
    std::vector<Remark> remarks;
    if (range.empty()) return remarks;
    scan(unexplained_days_table(), range, [&](const StoredRow& row) {
        // The votes that a day pays for begin before it does.
        const Range day = calendar_.day_of(row.number("slot"));
        remarks.push_back(
            {{calendar_.with_margins(day).begin, day.end},
             fmt::format("on {}, the node's rewards do not add up to the balances of {} of the validators; "
                         "validator {} is off by the most, {} gwei",
                         to_date(row.time("day")), row.number("validators"), row.number("validator_index"),
                         row.signed_number("unexplained"))});
    });
    return remarks;
}

void BooksLoader::derive(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored,
                         Batch& batch) const {
    for (const Range day : calendar_.days_closing_in(units)) {
        const DayInputs inputs(*network_.spec, stored.scan, day);
        DayDeposits deposits(inputs);
        Ledger ledger = open_accounts(inputs, Kept(network_, stored.coverage, inputs), deposits);
        expect_sync_penalties(inputs, ledger);
        DayDepartures departures(inputs, ledger);
        book_votes(inputs, ledger);
        departures.book_consolidations();
        book_blocks(inputs, ledger);
        deposits.book(ledger);
        departures.book_second_penalties();
        ledger.cut_penalties_at_zero();
        deposits.drop_badly_signed(ledger);
        count_duties(inputs, ledger);
        add_day(*network_.spec, ledger, batch);
    }
}

}  // namespace chainkeep::consensus
