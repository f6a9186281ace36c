#include "consensus/dataset_loader.hpp"

#include "consensus/blocks/loader.hpp"
#include "consensus/reply_reader.hpp"
#include "consensus/snapshots.hpp"
#include "consensus/stored_blocks.hpp"

namespace chainkeep::consensus {
namespace {

/// The stored blocks that a range's subjects point into.
struct KnownBlocks {
    std::vector<BlockFacts> blocks;
    /// The slots that are known to have one of those blocks, or to be missed.
    RangeSet slots;
};

class DatasetQuestion : public Question {
  public:
    DatasetQuestion(const Dataset& dataset, const Subject& subject, std::shared_ptr<const KnownBlocks> known)
        : dataset_(dataset), subject_(subject), known_(std::move(known)) {}

    Position position() const override { return subject_.position; }
    std::vector<Request> requests() const override { return dataset_.requests(subject_); }
    Request request_at(Position other) const override { return dataset_.requests(subject_.at(other)).front(); }

    std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const override {
        return std::make_unique<ReplyReader>(dataset_, subject_, scope, batch);
    }

    bool repeats(std::string_view reply_before) const override {
        return known_->slots.contains(subject_.position) &&
               dataset_.is_unchanged(subject_, JsonDocument(reply_before).root()["data"]);
    }

  private:
    const Dataset& dataset_;
    Subject subject_;
    std::shared_ptr<const KnownBlocks> known_;
};

/// What fetched and derived datasets have in common.
template <class Kind>
class DatasetLoader : public Kind {
  public:
    DatasetLoader(const Dataset& dataset, Network network) : dataset_(dataset), network_(std::move(network)) {}

    const LoaderInfo& info() const override { return dataset_.info; }
    Range supported() const override { return {spec().start_of(dataset_.since), spec().known_slots().end}; }
    uint64_t unit() const override { return dataset_.unit(spec()); }
    uint64_t reach() const override { return dataset_.reach(spec()); }

    bool reads(const LoaderInfo& other) const override {
        return Kind::reads(other) || (other.is_chain() && dataset_.cadence == Cadence::each_epoch);
    }

    LoaderOptions options_at(Stage /*stage*/, const LoaderOptions& wanted) const override {
        return options_of(Snapshots::of(wanted), option_of(wanted, Filters::option));
    }

    bool covers(const LoaderOptions& stored, const LoaderOptions& wanted) const override {
        return (Snapshots::of(stored) | Snapshots::of(wanted)) == Snapshots::of(stored) &&
               network_.filters->covers(option_of(stored, Filters::option), option_of(wanted, Filters::option));
    }

    /// The books of the day on which a validator joins open with the snapshot before.
    Position first_affected(const LoaderOptions& stored, const LoaderOptions& wanted) const override {
        const Position first =
            network_.filters->first_duty_added(option_of(stored, Filters::option), option_of(wanted, Filters::option));
        return dataset_.cadence == Cadence::snapshots ? back_from(first, 2 * spec().slots_a_day()) : first;
    }

    LoaderOptions unite(LoaderOptions one, const LoaderOptions& other) const override {
        return options_of(Snapshots::of(one) | Snapshots::of(other),
                          network_.filters->unite(option_of(one, Filters::option), option_of(other, Filters::option)));
    }

  protected:
    const Dataset& dataset() const { return dataset_; }
    const ChainSpec& spec() const { return *network_.spec; }
    const ValidatorFilter& filter_of(const LoaderOptions& options) const {
        return network_.filters->of(option_of(options, Filters::option));
    }

    /// The subjects of these whole units. They point into `known`.
    std::vector<Subject> subjects_of(Range units, const LoaderOptions& options, const StoredInputs& stored,
                                     KnownBlocks& known) const {
        const uint64_t span = std::max(unit(), reach() + 1);
        if (reads(blocks_info()) || dataset_.is_unchanged != nullptr) {
            known.slots = stored.coverage.completed(blocks_info().name, Stage::load);
            known.blocks = stored_blocks(stored, spec(), {units.begin, units.end + span - unit()}, dataset_.operations);
        }
        const auto from = [&](Position slot) {
            return std::ranges::lower_bound(known.blocks, slot, {}, &BlockFacts::slot);
        };
        std::vector<Subject> subjects;
        for (const Position slot : slots_of(units, options, known.blocks))
            subjects.push_back({slot, spec(), filter_of(options), {from(slot), from(slot + span)}});
        return subjects;
    }

    Snapshots snapshots_of(const LoaderOptions& options) const {
        return dataset_.cadence == Cadence::each_day ? Snapshots{.daily = true} : Snapshots::of(options);
    }

  private:
    LoaderOptions options_of(Snapshots snapshots, std::string_view filter) const {
        LoaderOptions options;
        if (dataset_.cadence == Cadence::snapshots && dataset_.asks_a_node())
            set_option(options, Snapshots::option, snapshots.text());
        if (dataset_.narrows) set_option(options, Filters::option, filter);
        return options;
    }

    std::vector<Position> slots_of(Range units, const LoaderOptions& options,
                                   const std::vector<BlockFacts>& blocks) const {
        if (dataset_.cadence == Cadence::snapshots || dataset_.cadence == Cadence::each_day)
            return snapshots_of(options).slots_in(units, spec());
        std::vector<Position> slots;
        if (dataset_.cadence == Cadence::each_block) {
            // Nobody proposed the genesis block, or was paid for it.
            for (const BlockFacts& block : blocks) {
                if (block.slot > 0) slots.push_back(block.slot);
            }
        } else {
            for (Position slot = units.begin; slot < units.end; slot += unit()) slots.push_back(slot);
        }
        return slots;
    }

    const Dataset& dataset_;
    Network network_;
};

class FetchedDataset : public DatasetLoader<FetchedLoader> {
  public:
    using DatasetLoader::DatasetLoader;

    ReplyTraits replies() const override { return reply_traits(dataset()); }

    Questions questions(Range units, const LoaderOptions& options, const StoredInputs& stored) const override {
        const auto known = std::make_shared<KnownBlocks>();
        return questions_of(subjects_of(units, options, stored, *known), known);
    }

    Questions questions_about(const Link& block, const LoaderOptions& options) const override {
        const auto known = std::make_shared<KnownBlocks>(std::vector<BlockFacts>{{block.position, block.hash}});
        return questions_of({{back_from(block.position, reach()), spec(), filter_of(options), known->blocks}}, known);
    }

  private:
    Questions questions_of(const std::vector<Subject>& subjects,
                           const std::shared_ptr<const KnownBlocks>& known) const {
        Questions found;
        for (const Subject& subject : subjects) {
            if (!dataset().requests(subject).empty())
                found.push_back(std::make_unique<DatasetQuestion>(dataset(), subject, known));
        }
        return found;
    }
};

class SnapshotDataset : public FetchedDataset {
  public:
    using FetchedDataset::FetchedDataset;

    uint64_t longest_silence() const override { return spec().slots_a_day(); }

    /// Most chunks have no daily snapshot, and are not worth a commit each.
    uint64_t piece_size(const LoaderOptions& options, uint64_t chunk_size) const override {
        return snapshots_of(options) == Snapshots{.daily = true} ? spec().slots_a_day() + 1 : chunk_size;
    }

    std::optional<std::string> describe_gap(Range gap, const LoaderOptions& options) const override {
        const auto slots = (options.contains(Snapshots::option) ? Snapshots::of(options) : Snapshots{.daily = true})
                               .slots_in(gap, spec());
        if (slots.empty()) return std::nullopt;
        const std::string first = fmt::format("slot {} ({})", slots[0], to_iso(spec().time_of(Slot{slots[0]})));
        return slots.size() == 1 ? "it lacks the snapshot of " + first
                                 : fmt::format("it lacks {} snapshots, from {} on", slots.size(), first);
    }
};

class DerivedDataset : public DatasetLoader<DerivedLoader> {
  public:
    using DatasetLoader::DatasetLoader;

    void derive(Range units, const LoaderOptions& options, const StoredInputs& stored, Batch& batch) const override {
        KnownBlocks known;
        for (const Subject& subject : subjects_of(units, options, stored, known))
            dataset().derive(subject, 0, stored.scan, batch);
    }
};

/// Compares each stored snapshot of its input with the one before it.
class SnapshotComparison : public DatasetLoader<DerivedLoader> {
  public:
    using DatasetLoader::DatasetLoader;

    bool looks_back() const override { return true; }
    uint64_t piece_size(const LoaderOptions& /*options*/, uint64_t /*chunk_size*/) const override {
        return spec().slots_a_day();
    }

    Range inputs_of(Range units, const Coverage& coverage) const override {
        return {snapshots_in(coverage).last_before(units.begin).value_or(StoredSnapshot()).slot, units.end};
    }

    Range depending_on(Range changed, const Coverage& coverage) const override {
        const auto next = snapshots_in(coverage).first_from(changed.end);
        return {changed.begin, next ? next->slot + 1 : no_end};
    }

    void derive(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored,
                Batch& batch) const override {
        const StoredSnapshots snapshots = snapshots_in(stored.coverage);
        auto previous = snapshots.last_before(units.begin);
        for (const StoredSnapshot& snapshot : snapshots.within(units)) {
            if (previous) {
                // A validator that only one of the two was narrowed to has not changed.
                const auto in_both = filter_of(previous->options).shared_with(filter_of(snapshot.options));
                dataset().derive({snapshot.slot, spec(), in_both, {}}, previous->slot, stored.scan, batch);
            }
            previous = snapshot;
        }
    }

  private:
    StoredSnapshots snapshots_in(const Coverage& coverage) const { return {coverage, info().inputs.front(), spec()}; }
};

}  // namespace

std::unique_ptr<const Loader> loader_of(const Dataset& dataset, Network network) {
    if (dataset.cadence == Cadence::each_day) return std::make_unique<SnapshotDataset>(dataset, std::move(network));
    if (dataset.cadence == Cadence::snapshots) {
        if (dataset.asks_a_node()) return std::make_unique<SnapshotDataset>(dataset, std::move(network));
        return std::make_unique<SnapshotComparison>(dataset, std::move(network));
    }
    if (dataset.asks_a_node()) return std::make_unique<FetchedDataset>(dataset, std::move(network));
    return std::make_unique<DerivedDataset>(dataset, std::move(network));
}

std::unique_ptr<const Question> question_of(const Dataset& dataset, const Subject& subject) {
    return std::make_unique<DatasetQuestion>(dataset, subject, std::make_shared<KnownBlocks>());
}

ReplyTraits reply_traits(const Dataset& dataset) {
    return {dataset.needs_state, dataset.streamed.read != nullptr, dataset.is_unchanged != nullptr, dataset.advice};
}

}  // namespace chainkeep::consensus
