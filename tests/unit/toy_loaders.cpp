#include "toy_loaders.hpp"

#include "base/log.hpp"
#include "engine/follow/reorg.hpp"
#include "engine/sync.hpp"
#include "table/declare.hpp"

namespace chainkeep::test {
namespace {

struct Entry {
    Position position = 0;
    std::string value;
    std::string note;
    ToyBlock block;
};
using Row = const Entry&;

TableOf<Entry> toy_table(std::string_view name, Fields<Entry> more = {}) {
    TableOf<Entry> table(
        name, "", {"block_number"},
        {
            {"block_number", "", [](Row r) { return r.position; }},
            {"block_timestamp", "", [](Row r) { return Timestamp{static_cast<int64_t>(12 * r.position)}; }},
            {"value", "", [](Row r) { return r.value; }},
            {"note", "", [](Row r) { return r.note; }},
        });
    table.add_fields(more);
    table.by_position = true;
    return table;
}

TableOf<Entry> block_table(std::string_view name) {
    return toy_table(name, {
                               {"block_hash", "", [](Row r) { return r.block.link.hash; }},
                               {"parent_hash", "", [](Row r) { return r.block.link.parent; }},
                               {"carried_in", "", [](Row r) { return r.block.carried_in; }},
                           });
}

const auto raw_blocks = block_table("raw_blocks");
const auto blocks = block_table("blocks");
const auto raw_rewards =
    toy_table("raw_rewards", {{"payload", "", [](Row r) { return r.value; }},
                              {"payload_hash", "", [](Row r) { return payload_hash({r.value}); }}});
const auto rewards = toy_table("rewards");
const auto summaries = toy_table("summaries");
const auto steps = toy_table("steps");

/// What the four have in common.
template <class Kind>
class Toy : public Kind {
  public:
    Toy(LoaderInfo info, const ToyFlags& flags) : info_(std::move(info)) {
        info_.layer = toy_layer;
        info_.version = flags.newer == info_.name ? 2 : 1;
    }

    const LoaderInfo& info() const override { return info_; }
    std::string note() const { return info_.version == 2 ? "v2" : ""; }

  private:
    LoaderInfo info_;
};

class ToyRecord : public Record {
  public:
    ToyRecord(const ToyBlock& block, std::string note) : block_(block), note_(std::move(note)) {}

    Link link() const override { return block_.link; }
    Edges edges() const override { return {link().parent, link().hash, block_.carried_in, block_.carried_out}; }
    void add_rows(Batch& batch, const Scope& scope) override {
        const Entry entry{link().position, name_in(block_.carried_out), note_, block_};
        if (scope.raw) batch.add(raw_blocks, entry);
        if (scope.derived) batch.add(blocks, entry);
    }

  private:
    ToyBlock block_;
    std::string note_;
};

bool carries_on(const Edges& first, const Edges& next) {
    return first.carried_out == next.carried_in || first.carried_out == Hash{} || next.carried_in == Hash{};
}

class Blocks : public Toy<ChainLoader> {
  public:
    Blocks(const ToyFlags& flags, const Script& script)
        : Toy({.name = "blocks",
               .raw = &raw_blocks,
               .derived = {&blocks},
               .hash_column = "block_hash",
               .parent_column = "parent_hash",
               .carries_on = carries_on},
              flags),
          child_decides_(script.child_decides) {}

    bool depends_on_child(Position /*position*/) const override { return child_decides_; }
    std::unique_ptr<Record> restore(const StoredRow& raw) const override {
        const Link link{raw.number("block_number"), raw.hash("block_hash"), raw.hash("parent_hash")};
        return std::make_unique<ToyRecord>(ToyBlock{link, raw.hash("carried_in"), hash_of(raw.text("value"))}, note());
    }

  private:
    bool child_decides_;
};

class RewardParser : public ReplyParser {
  public:
    RewardParser(Entry entry, const Scope& scope, Batch& batch)
        : entry_(std::move(entry)), keeps_raw_(scope.raw), batch_(batch) {}

    void feed(std::string_view bytes) override { entry_.value += bytes; }
    std::string finish() override {
        if (keeps_raw_) batch_.add(raw_rewards, entry_);
        batch_.add(rewards, entry_);
        return payload_hash({entry_.value});
    }

  private:
    Entry entry_;
    bool keeps_raw_;
    Batch& batch_;
};

class RewardQuestion : public Question {
  public:
    RewardQuestion(Position position, std::string note) : position_(position), note_(std::move(note)) {}

    Position position() const override { return position_; }
    std::vector<Request> requests() const override { return {{"reward", std::to_string(position_)}}; }
    std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const override {
        return std::make_unique<RewardParser>(Entry{.position = position_, .note = note_}, scope, batch);
    }

  private:
    Position position_;
    std::string note_;
};

class Rewards : public Toy<FetchedLoader> {
  public:
    explicit Rewards(const ToyFlags& flags)
        : Toy({.name = "rewards", .raw = &raw_rewards, .derived = {&rewards}, .inputs = {"blocks"}}, flags),
          needs_state_(flags.needs_state) {}

    ReplyTraits replies() const override { return {.needs_state = needs_state_}; }
    LoaderOptions options_at(Stage /*stage*/, const LoaderOptions& wanted) const override { return wanted; }
    Questions questions(Range units, const LoaderOptions& options, const StoredInputs& /*stored*/) const override {
        Questions found;
        for (const Position position : positions_in({units}))
            found.push_back(std::move(questions_about({position}, options).front()));
        return found;
    }
    Questions questions_about(const Link& block, const LoaderOptions& options) const override {
        Questions found;
        found.push_back(std::make_unique<RewardQuestion>(block.position, note() + option_of(options, "snapshots")));
        return found;
    }

  private:
    bool needs_state_;
};

class Summaries : public Toy<DerivedLoader> {
  public:
    explicit Summaries(const ToyFlags& flags)
        : Toy({.name = "summaries", .derived = {&summaries}, .inputs = {"rewards"}}, flags) {}

    void derive(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored,
                Batch& batch) const override {
        stored.scan(rewards, units, [&](const StoredRow& row) {
            batch.add(summaries, {row.number("block_number"), fmt::format("({})", row.text("value")), note()});
        });
    }
};

class Steps : public Toy<DerivedLoader> {
  public:
    explicit Steps(const ToyFlags& flags) : Toy({.name = "steps", .derived = {&steps}, .inputs = {"rewards"}}, flags) {}

    bool looks_back() const override { return true; }
    Range inputs_of(Range units, const Coverage& coverage) const override {
        const RangeSet before = coverage.completed("rewards", Stage::transform).clip({0, units.begin});
        return {back_from(before.hull().end, 1), units.end};
    }
    Range depending_on(Range changed, const Coverage& coverage) const override {
        const RangeSet after = coverage.completed("rewards", Stage::transform).clip({changed.end, no_end});
        return {changed.begin, after.empty() ? no_end : after.front().begin + 1};
    }
    void derive(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored,
                Batch& batch) const override {
        std::string before;
        stored.scan(rewards, inputs_of(units, stored.coverage), [&](const StoredRow& row) {
            const Position position = row.number("block_number");
            if (units.contains(position))
                batch.add(steps, {position, fmt::format("{}>{}", before, row.text("value")), note()});
            before = row.text("value");
        });
    }
};

class NoOtherLayer : public CrossCheck {
  public:
    void commit_if_agreed(Layer /*layer*/, const SharedBlocks& /*blocks*/,
                          const std::function<void()>& commit) override {
        commit();
    }
    SharedBlocks stored(Layer /*layer*/, Range /*range*/) const override { return {}; }
};
NoOtherLayer no_other_layer;

}  // namespace

ToyProcess::ToyProcess(MemoryStore& store, const Script& script, const ToyFlags& flags)
    : source(script,
             [this](const ToyBlock& block) {
                 return std::make_unique<ToyRecord>(block, catalogue.chain().as<Blocks>()->note());
             }),
      indexer{catalogue, store, flags.has_node ? &source : nullptr, no_other_layer, flags.scope} {
    // Reorgs and pruning are scripted, so warnings of them would only be noise.
    log::set_level(log::Level::error);
    catalogue.add(std::make_unique<Blocks>(flags, script));
    catalogue.add(std::make_unique<Rewards>(flags));
    catalogue.add(std::make_unique<Summaries>(flags));
    catalogue.add(std::make_unique<Steps>(flags));
    for (const std::string_view name : flags.loaders) indexer.chosen.emplace_back(*catalogue.find(name));
}

void ToyProcess::add(std::unique_ptr<const Loader> loader) {
    indexer.chosen.emplace_back(*loader);
    catalogue.add(std::move(loader));
}

void ToyProcess::sync(const Bounds& bounds) {
    source.survey({});
    chainkeep::sync(indexer, bounds, {});
}

void ToyProcess::reconcile() {
    const ChainView view = source.survey({});
    Reconciler(indexer).reconcile(view, view.end(), {});
}

void ToyProcess::transform() {
    chainkeep::transform(indexer, {});
}

void ToyTest::expect_blocks(const std::vector<Range>& ranges) const {
    Values expected = states_in(ranges);
    std::erase_if(expected, [&](const auto& row) { return script.empty.contains(row.first); });
    EXPECT_EQ(store.values("raw_blocks"), expected);
    EXPECT_EQ(store.values("blocks"), expected);
}

void ToyTest::expect_others(const std::vector<Range>& ranges) const {
    const Values states = states_in(ranges);
    Values expected_summaries;
    Values expected_steps;
    std::string before;
    for (const auto& [position, state] : states) {
        expected_summaries.emplace_back(position, fmt::format("({})", state));
        expected_steps.emplace_back(position, fmt::format("{}>{}", std::exchange(before, state), state));
    }
    EXPECT_EQ(store.values("raw_rewards"), states);
    EXPECT_EQ(store.values("rewards"), states);
    EXPECT_EQ(store.values("summaries"), expected_summaries);
    EXPECT_EQ(store.values("steps"), expected_steps);
}

void ToyTest::expect_all(const std::vector<Range>& ranges) const {
    expect_blocks(ranges);
    expect_others(ranges);
}

Values ToyTest::states_in(const std::vector<Range>& ranges) const {
    Values states;
    for (const Position position : positions_in(ranges)) states.emplace_back(position, script.state_at(position));
    return states;
}

std::vector<Position> positions_in(const std::vector<Range>& ranges) {
    std::vector<Position> positions;
    for (const Range range : ranges) positions.append_range(std::views::iota(range.begin, range.end));
    return positions;
}

}  // namespace chainkeep::test
