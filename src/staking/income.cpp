#include "staking/income.hpp"

#include "consensus/blocks/loader.hpp"
#include "consensus/books/loader.hpp"
#include "consensus/books/tables.hpp"
#include "consensus/payments/loader.hpp"
#include "execution/traces/loader.hpp"
#include "staking/stored_labels.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep::staking {
namespace {

Income income_of(const StoredRow& day) {
    Income income{.validators = 1,
                  .opening_balance = day.signed_number("opening_balance"),
                  .deposits = day.signed_number("deposits"),
                  .consolidations = day.signed_number("consolidations_in") - day.signed_number("consolidations_out"),
                  .withdrawals = day.signed_number("withdrawals"),
                  .unexplained = day.signed_number("unexplained"),
                  .closing_balance = day.signed_number("closing_balance"),
                  .staked_gwei_epochs = Wei{day.signed_number("effective_balance")} * day.number("attestations_due"),
                  .missed_attestations = day.number("attestations_missed"),
                  .missed_proposals = day.number("proposals_missed"),
                  .missed_sync_duties = day.number("sync_duties_missed")};
    for (const std::string_view column :
         {"vote_rewards", "vote_penalties", "sync_rewards", "sync_penalties", "proposal_rewards",
          "whistleblower_rewards", "inactivity_penalties", "slashing_penalties"}) {
        if (!day.is_null(column)) income.consensus_income += day.signed_number(column);
    }
    return income;
}

/// A block that paid its fees to its proposer.
struct OwnBlock {
    uint64_t proposer = 0;
    uint64_t number = 0;
    std::string hash;
    std::string fee_recipient;
};

class StatementReader {
  public:
    StatementReader(StoreReader& consensus, StoreReader& execution, const consensus::ChainSpec& spec,
                    const consensus::ValidatorFilter& validators)
        : store_(consensus),
          execution_(execution),
          calendar_(spec),
          validators_(validators),
          last_change_(store_.last_change()) {
        if (execution.info()) traced_ = execution.coverage().completed(execution::traces_info().name, Stage::transform);
    }

    /// Throws StaleBasis if a commit has changed the days meanwhile.
    Statement read(Range slots) && {
        statement_.labels = read_labels(store_);
        const Coverage coverage = store_.coverage();
        const RangeSet booked = coverage.completed(consensus::books_info().name, Stage::transform).clip(slots);
        for (const Range day : calendar_.days_closing_in(slots)) {
            if (booked.contains(day.end - 1) && read_day(day)) continue;
            statement_.without_books.insert(calendar_.midnight_before(day.begin));
            for (const std::string_view input : consensus::books_info().inputs) {
                if (!coverage.with_status(input, Stage::load, Status::unavailable)
                         .clip(calendar_.with_margins(day))
                         .empty())
                    statement_.needs_old_states = true;
            }
        }
        check_inputs({last_change_, {{consensus::books_info().name, Stage::transform, slots, booked}}}, store_,
                     store_.coverage());
        return std::move(statement_);
    }

  private:
    /// False if it lacks a validator that is expected.
    bool read_day(Range day) {
        const Timestamp midnight = calendar_.midnight_before(day.begin);
        const auto payments = payments_in(day);
        RangeSet lacking = expected_on(day);
        const bool is_first = statement_.by_day.empty();
        RangeSet gone = std::exchange(on_last_day_, {});
        store_.scan(consensus::validator_days_table(), {day.end - 1, day.end}, [&](const StoredRow& row) {
            const uint64_t index = row.number("validator_index");
            if (!validators_.keeps(index)) return;
            lacking.remove({index, index + 1});
            Income income = income_of(row);
            if (!is_first && !gone.contains(index) && income.opening_balance > 0) statement_.partial.insert(index);
            gone.remove({index, index + 1});
            if (income.closing_balance > 0) on_last_day_.add({index, index + 1});
            if (const auto paid = payments.find(index); paid != payments.end()) income.execution_income = paid->second;
            if (!income.execution_income) statement_.without_payments.insert(midnight);
            statement_.by_day[midnight].add(income);
            statement_.by_validator[index].extend(income);
        });
        for (const Range range : gone.ranges())
            statement_.partial.insert_range(std::views::iota(range.begin, range.end));
        if (!lacking.empty()) statement_.lacking_validator = lacking.front().begin;
        return lacking.empty();
    }

    RangeSet expected_on(Range day) const {
        RangeSet expected = validators_.indexes.value_or(RangeSet());
        for (const auto& [index, validator] : statement_.labels) {
            if (validator.is_watched && !validators_.indexes) expected.add({index, index + 1});
            if (validator.idle_until >= day.end) expected.remove({index, index + 1});
        }
        return expected;
    }

    /// By proposer. It is nothing for one with a block whose payment is not stored.
    std::map<uint64_t, std::optional<Wei>> payments_in(Range day) {
        std::set<Position> unpaid;
        for (const std::string_view table : {"execution_payloads", "execution_payload_bids"})
            store_.scan(consensus::blocks_info().table(table).select({}), day,
                        [&](const StoredRow& row) { unpaid.insert(row.number("slot")); });

        std::map<uint64_t, std::optional<Wei>> payments;
        std::vector<OwnBlock> own_blocks;
        store_.scan(*consensus::payments_info().derived.front(), day, [&](const StoredRow& row) {
            if (!validators_.keeps(row.number("proposer_index")) ||
                (row.is_null("payment") && !row.is_null("block_number")))
                return;
            unpaid.erase(row.number("slot"));
            if (row.is_null("payment")) return void(++statement_.withheld_bids);
            *payments.try_emplace(row.number("proposer_index"), 0).first->second +=
                consensus::parse_wei(row.text("payment"));
            if (is_paid_elsewhere(row)) ++statement_.paid_elsewhere;
            if (row.text("method") == "own_block" && !row.is_null("block_number"))
                own_blocks.push_back({row.number("proposer_index"), row.number("block_number"),
                                      std::string(row.text("block_hash")), std::string(row.text("payment_recipient"))});
        });
        for (const OwnBlock& block : own_blocks) *payments.at(block.proposer) += tips_in(block);
        store_.scan(consensus::blocks_info().table("blocks").select({"proposer_index"}), day,
                    [&](const StoredRow& row) {
                        if (unpaid.contains(row.number("slot"))) payments[row.number("proposer_index")] = std::nullopt;
                    });
        return payments;
    }

    bool is_paid_elsewhere(const StoredRow& payment) const {
        const auto validator = statement_.labels.find(payment.number("proposer_index"));
        return validator != statement_.labels.end() && validator->second.fee_recipient &&
               !payment.is_null("payment_recipient") &&
               payment.text("payment_recipient") != to_hex(*validator->second.fee_recipient);
    }

    /// The ether that a block's transactions sent straight to its fee recipient, which only traces show.
    Wei tips_in(const OwnBlock& block) {
        if (!traced_.contains(block.number)) {
            ++statement_.untraced_blocks;
            return 0;
        }
        Wei sum = 0;
        execution_.scan(execution::traces_info().table("native_transfers"), {block.number, block.number + 1},
                        [&](const StoredRow& row) {
                            if (row.text("block_hash") == block.hash && !row.is_null("to_address") &&
                                row.text("to_address") == block.fee_recipient &&
                                row.text("from_address") != block.fee_recipient)
                                sum += consensus::parse_wei(row.text("value"));
                        });
        return sum;
    }

    StoreReader& store_;
    StoreReader& execution_;
    consensus::Calendar calendar_;
    const consensus::ValidatorFilter& validators_;
    uint64_t last_change_;
    RangeSet traced_;
    /// The validators that closed the last day that was read with a balance.
    RangeSet on_last_day_;
    Statement statement_;
};

}  // namespace

void Income::add(const Income& other) {
    validators += other.validators;
    opening_balance += other.opening_balance;
    consensus_income += other.consensus_income;
    deposits += other.deposits;
    consolidations += other.consolidations;
    withdrawals += other.withdrawals;
    unexplained += other.unexplained;
    closing_balance += other.closing_balance;
    execution_income = execution_income && other.execution_income
                           ? std::optional(*execution_income + *other.execution_income)
                           : std::nullopt;
    staked_gwei_epochs += other.staked_gwei_epochs;
    missed_attestations += other.missed_attestations;
    missed_proposals += other.missed_proposals;
    missed_sync_duties += other.missed_sync_duties;
}

void Income::extend(const Income& later) {
    const int64_t opening = validators == 0 ? later.opening_balance : opening_balance;
    add(later);
    validators = later.validators;
    opening_balance = opening;
    closing_balance = later.closing_balance;
}

Statement read_statement(StoreReader& consensus, StoreReader& execution, const consensus::ChainSpec& spec, Range slots,
                         const consensus::ValidatorFilter& validators) {
    constexpr int most_tries = 5;
    for (int tries = 1;; ++tries) {
        try {
            return StatementReader(consensus, execution, spec, validators).read(slots);
        } catch (const StaleBasis&) {
            if (tries == most_tries)
                throw Error("another process keeps changing these days; try again when it is done");
        }
    }
}

}  // namespace chainkeep::staking
