#include "staking/standing.hpp"

#include "catalogue/loaders.hpp"
#include "catalogue/network.hpp"
#include "consensus/blocks/loader.hpp"
#include "consensus/books/day_inputs.hpp"
#include "consensus/datasets/all.hpp"
#include "consensus/snapshots.hpp"
#include "engine/run/reply_jobs.hpp"
#include "staking/stored_labels.hpp"

namespace chainkeep::staking {
namespace {

using consensus::blocks_info;

struct Followed {
    std::mutex mutex;
    consensus::Labels validators;
    std::map<uint64_t, HeadState> states;
};

Followed& followed() {
    static Followed instance;
    return instance;
}

consensus::Labels followed_validators() {
    const std::scoped_lock lock(followed().mutex);
    return followed().validators;
}

class Reader {
  public:
    Reader(StoreReader& store, const consensus::ChainSpec& spec, Standings& standings)
        : store_(store),
          spec_(spec),
          standings_(standings),
          coverage_(store.coverage()),
          inputs_(inputs_of(store, coverage_)) {
        const RangeSet stored = derived(blocks_info());
        if (!stored.empty()) recent_ = stored.back().clip({back_from(stored.back().end, spec.slots_a_day()), no_end});
    }

    void read() {
        read_states();
        if (recent_.empty()) return;
        read_blocks();
        read_votes();
        read_other_duties();
    }

  private:
    RangeSet derived(const LoaderInfo& loader) const { return coverage_.completed(loader.name, Stage::transform); }

    Standing* find(uint64_t index) {
        const auto found = standings_.validators.find(index);
        return found == standings_.validators.end() ? nullptr : &found->second;
    }

    /// Visits the rows of a dataset that are about watched validators.
    void each(const consensus::Dataset& dataset, std::initializer_list<std::string_view> columns, Range range,
              const std::function<void(Standing&, const StoredRow&)>& visit) {
        if (range.empty()) return;
        store_.scan(dataset.info.derived.front()->select(columns), range, [&](const StoredRow& row) {
            if (Standing* standing = find(row.number("validator_index"))) visit(*standing, row);
        });
    }

    void read_states() {
        if (const std::scoped_lock lock(followed().mutex); !followed().states.empty()) {
            for (const auto& [index, state] : followed().states) {
                if (Standing* standing = find(index))
                    std::tie(standing->status, standing->balance) = std::tie(state.status, state.balance);
            }
            return;
        }
        const auto last =
            consensus::StoredSnapshots(coverage_, consensus::validators().info.name, spec_).last_before(no_end);
        if (!last) return;
        each(consensus::validators(), {"status", "balance"}, {last->slot, last->slot + 1},
             [](Standing& standing, const StoredRow& row) {
                 standing.status = row.text("status");
                 standing.balance = row.number("balance");
             });
    }

    void read_blocks() {
        std::vector<std::pair<Position, Standing*>> own;
        store_.scan(blocks_info().table("blocks").select({"proposer_index"}), recent_, [&](const StoredRow& row) {
            blocks_.push_back(row.number("slot"));
            Standing* proposer = find(row.number("proposer_index"));
            if (proposer != nullptr && proposer->validator.fee_recipient) own.emplace_back(blocks_.back(), proposer);
        });
        for (const auto& [slot, proposer] : own) {
            if (pays_another(slot, to_hex(*proposer->validator.fee_recipient))) ++proposer->wrong_fee_recipients;
        }
        consensus::visit_slashed(inputs_.scan, recent_, [&](Position /*slot*/, uint64_t index) {
            if (Standing* standing = find(index)) standing->was_just_slashed = true;
        });
    }

    /// A block pays the proposer as its fee recipient, by its bid, or by its last transaction.
    bool pays_another(Position slot, std::string_view expected) {
        std::map<std::string_view, std::string> payees;
        for (const auto& [table, column] : {std::pair("execution_payloads", "fee_recipient"),
                                            {"execution_payload_bids", "fee_recipient"},
                                            {"transactions", "to_address"}}) {
            store_.scan(blocks_info().table(table).select({column}), {slot, slot + 1},
                        [&](const StoredRow& row) { payees[table] = row.is_null(column) ? "" : row.text(column); });
        }
        return !payees.empty() && !std::ranges::contains(payees | std::views::values, expected);
    }

    /// `attestation_duties` waits until no block can include a vote any more. So the last epochs are derived here, and
    /// a vote counts as missed once the blocks of a quarter of an epoch have left it out. After one miss, a
    /// single block is enough.
    void read_votes() {
        const uint64_t epoch = spec_.slots_per_epoch();
        const RangeSet usable = derived(consensus::committees().info).clip(derived(blocks_info()).back());
        const size_t chances = std::max<size_t>(epoch / 4, 1);
        if (usable.empty() || blocks_.size() < chances) return;
        const Position end = std::min(usable.back().end, blocks_[blocks_.size() - chances]);
        const RangeSet stored =
            derived(consensus::attestation_duties().info).clip({back_from(end, epochs_looked_at * epoch), end});
        const Position open_from = std::max({cell_of(usable.back().begin + epoch - 1, epoch).begin, stored.hull().end,
                                             back_from(cell_of(end, epoch).begin, 2 * epoch)});
        const auto count = [end](Standing& standing, Position slot, bool included) {
            if (included || slot < end || standing.missed_in_a_row > 0)
                standing.missed_in_a_row = included ? 0 : standing.missed_in_a_row + 1;
        };
        const bool goes_on = !stored.empty() && stored.back().end == open_from;
        if (!goes_on && open_from >= end) return;
        if (goes_on) {
            each(consensus::attestation_duties(), {"included"}, stored.back(),
                 [&](Standing& standing, const StoredRow& row) {
                     count(standing, row.number("slot"), row.number("included") != 0);
                 });
        }
        derive_duties({open_from, std::min(usable.back().end, blocks_.back())}, count);
        standings_.votes_end = end;
        // One that has exited has no more votes to miss.
        for (Standing& standing : standings_.validators | std::views::values) {
            if (standing.status &&
                (standing.status->starts_with("exited") || standing.status->starts_with("withdrawal")))
                standing.missed_in_a_row = 0;
        }
    }

    void derive_duties(Range range, const std::function<void(Standing&, Position slot, bool included)>& visit) {
        if (range.empty()) return;
        Batch batch([&](const Rows& rows) {
            const auto cells = [&](std::string_view name) -> const Cells& {
                return rows.columns[rows.table->index_of(name)];
            };
            for (size_t row = 0; row < rows.count; ++row) {
                if (const auto slot = cells("slot").number<Position>(row); range.contains(slot))
                    visit(*find(cells("validator_index").number<uint64_t>(row)), slot,
                          cells("included").number<uint8_t>(row) != 0);
            }
        });
        consensus::ValidatorFilter watched{RangeSet()};
        for (const uint64_t index : standings_.validators | std::views::keys) watched.indexes->add({index, index + 1});
        const auto filters = filters_of(store_);
        const Catalogue catalogue = catalogue_of(spec_, filters);
        const auto& duties = *catalogue.find(consensus::attestation_duties().info.name)->as<DerivedLoader>();
        duties.derive(duties.units_of(range), {{std::string(consensus::Filters::option), filters->id_of(watched)}},
                      inputs_, batch);
        batch.flush();
    }

    void read_other_duties() {
        for (const consensus::Dataset* duties : {&consensus::proposer_duties(), &consensus::sync_participation()}) {
            const Position end = std::max(derived(duties->info).hull().end, spec_.start_of(duties->since));
            if (back_from(recent_.end, duties->reach(spec_) + spec_.slots_per_epoch()) > end)
                standings_.lagging = duties->info.name;
        }
        each(consensus::proposer_duties(), {"validator_index"}, recent_, [&](Standing& standing, const StoredRow& row) {
            if (!std::ranges::binary_search(blocks_, row.number("slot"))) ++standing.missed_proposals;
        });
        each(consensus::sync_participation(), {"validator_index", "participated"}, recent_,
             [](Standing& standing, const StoredRow& row) {
                 ++standing.sync_duties;
                 if (row.number("participated") == 0) ++standing.missed_sync_duties;
             });
    }

    StoreReader& store_;
    const consensus::ChainSpec& spec_;
    Standings& standings_;
    const Coverage coverage_;
    const StoredInputs inputs_;
    /// The last day of stored slots, and those of them that have a block.
    Range recent_;
    std::vector<Position> blocks_;
};

}  // namespace

Standings read_standings(StoreReader& store) {
    Standings standings;
    consensus::Labels labels = followed_validators();
    if (labels.empty()) labels = read_labels(store);
    for (auto& [index, validator] : labels) {
        if (validator.is_watched) standings.validators[index] = {std::move(validator)};
    }
    if (standings.validators.empty()) return standings;
    if (const auto spec = stored_spec(store)) Reader(store, *spec, standings).read();
    return standings;
}

void note_followed(consensus::Labels validators, std::map<uint64_t, HeadState> states) {
    const std::scoped_lock lock(followed().mutex);
    followed().validators = std::move(validators);
    followed().states = std::move(states);
}

}  // namespace chainkeep::staking
