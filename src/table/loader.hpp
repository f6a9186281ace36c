#pragma once

#include "table/coverage.hpp"
#include "table/question.hpp"
#include "table/record.hpp"

namespace chainkeep {

enum class LoaderKind : uint8_t {
    /// Blocks, tied by their hashes. The other kinds depend on the first chain of their layer.
    chain,
    /// It asks a node a question for each block, epoch or snapshot.
    fetched,
    /// Its rows come from other loaders' rows.
    derived,
};

/// What a loader is on any network. Each table starts with a position, and has no other owner.
struct LoaderInfo {
    std::string_view name;
    Layer layer{};
    /// Goes up when the same replies give other rows, which makes the old rows due again.
    uint32_t version = 0;
    /// Null for a derived loader.
    const Table* raw = nullptr;
    /// Holds the replies that are too long for one value.
    const Table* raw_parts = nullptr;
    Tables derived;
    /// The loaders without whose rows it cannot do a range.
    std::vector<std::string_view> inputs;

    /// Of a chain: the column with a block's hash, in the raw table and in the first derived one, which has a row for
    /// each block; and the column of that one with the parent's.
    std::string_view hash_column;
    std::string_view parent_column;
    /// Of a chain that carries a second hash: whether `next` may follow `first`, given that their blocks link.
    bool (*carries_on)(const Edges& first, const Edges& next) = nullptr;

    /// Of a chain: it has records only for the blocks that it wants, so they do not link. The edges of its ranges do.
    bool is_sparse = false;

    LoaderKind kind() const;
    /// How many positions one of its chunk rows may cover, in a store with chunks of `usual` size.
    uint64_t chunk_size(uint64_t usual) const { return is_sparse ? 10'000 * usual : usual; }
    bool is_chain() const { return kind() == LoaderKind::chain; }
    bool links(const Edges& first, const Edges& next) const;

    Tables tables() const;
    bool is_raw(const Table* table) const { return table == raw || table == raw_parts; }
    /// One of the derived tables.
    const Table& table(std::string_view table_name) const;
};

/// Visits the stored rows of a table within a range.
using TableScan = std::function<void(const Table&, Range, const RowVisitor&)>;

/// What a loader may read of the store.
struct StoredInputs {
    TableScan scan;
    const Coverage& coverage;
};

/// Something in a loader's stored rows that a user should know of.
struct Remark {
    Range range;
    std::string text;
};

/// A loader on one network: when it is due, and what its options mean. It does no I/O of its own.
class Loader {
  public:
    virtual ~Loader() = default;

    virtual const LoaderInfo& info() const = 0;
    std::string_view name() const { return info().name; }
    /// This loader as the class of its kind, or null if it is of another.
    template <class Kind>
    const Kind* as() const {
        return dynamic_cast<const Kind*>(this);
    }

    /// The positions that it can have rows for.
    virtual Range supported() const { return all_positions; }
    /// Its rows are committed, and rolled back, in whole units of this many positions.
    virtual uint64_t unit() const { return 1; }
    /// How far past a unit's first position the last one is that its rows depend on.
    virtual uint64_t reach() const { return 0; }
    /// For a loader with a row only now and then: the most positions between two that have any.
    virtual uint64_t longest_silence() const { return 0; }
    /// How many positions are worth a commit.
    virtual uint64_t piece_size(const LoaderOptions& options, uint64_t chunk_size) const;
    /// `range` in whole units, as far as it is supported.
    Range units_of(Range range) const;
    /// The last position that the rows of these whole units depend on.
    Position last_input_of(Range units) const { return units.end - unit() + reach(); }

    /// Whether it reads another loader's rows: those of its inputs, and any that it uses where they are there.
    virtual bool reads(const LoaderInfo& other) const;
    /// Whether a row also depends on an input's rows before it, however far back those are.
    virtual bool looks_back() const { return false; }
    /// The stage of its inputs that it needs.
    virtual Stage input_stage() const { return info().kind() == LoaderKind::derived ? Stage::transform : Stage::load; }
    /// The units for which every input is stored. `chain` is the name of the blocks.
    virtual RangeSet with_inputs(const Coverage& coverage, std::string_view chain) const;
    /// The units that begin in `known`, and whose next `distance` positions are in it too.
    Range units_within(Range known, uint64_t distance) const;
    /// What a run over `range` must store of an input for this loader's sake. It may reach outside the range.
    virtual Range needs(const LoaderInfo& input, Range range) const;
    /// The positions of its inputs that the rows of these whole units are made from.
    virtual Range inputs_of(Range units, const Coverage& coverage) const;
    /// The whole units whose rows depend on any position of `changed`.
    virtual Range depending_on(Range changed, const Coverage& coverage) const;

    /// Those of a run's options that bear on what this loader stores in `stage`.
    virtual LoaderOptions options_at(Stage /*stage*/, const LoaderOptions& /*wanted*/) const { return {}; }
    /// Whether rows that were stored with one set of options have all that another asks for.
    virtual bool covers(const LoaderOptions& stored, const LoaderOptions& wanted) const;
    /// Where they do not: the position before which the rows would be the same with either.
    virtual Position first_affected(const LoaderOptions& /*stored*/, const LoaderOptions& /*wanted*/) const {
        return 0;
    }
    /// The narrowest options that cover both.
    virtual LoaderOptions unite(LoaderOptions one, const LoaderOptions& other) const;
    /// For a loader that users define: the part of a completed run that was stored without something defined since.
    virtual RangeSet outgrown(const Run& /*run*/) const { return {}; }
    /// Where one of its derived tables has all of its rows.
    virtual RangeSet derived(const Table& /*table*/, const Coverage& coverage) const {
        return coverage.completed(name(), Stage::transform);
    }
    /// What a user lacks with `gap`, which borders on rows with these options. Nothing if it would have had no row.
    virtual std::optional<std::string> describe_gap(Range gap, const LoaderOptions& options) const;
    /// Where the rows of `range` show that a node's answers do not add up.
    virtual std::vector<Remark> discrepancies(const TableScan& /*scan*/, Range /*range*/) const { return {}; }
};

class ChainLoader : public Loader {
  public:
    /// Why it cannot go past `supported()`.
    virtual std::string unsupported_reason() const { return {}; }
    /// The chain finalizes in steps of about this many positions.
    virtual uint64_t epoch_size() const { return 32; }
    /// Whether the rows of a block here can be known only from the block after it.
    virtual bool depends_on_child(Position /*position*/) const { return false; }

    /// From here on, each position can be done only after all before it.
    virtual Position sequential_from() const { return no_end; }

    /// The record that wrote this row of the raw table.
    virtual std::unique_ptr<Record> restore(const StoredRow& raw) const = 0;
    /// The record of a reply that another program has kept. Throws BadData.
    virtual std::unique_ptr<Record> decode(std::string_view reply) const;
    /// Adds the derived rows of a position that is proven to have no block.
    virtual void add_vacancy(Batch& /*batch*/, Position /*position*/) const {}
};

/// What a fetched loader's replies are like.
struct ReplyTraits {
    /// A node works them out from a state. That is costly, and no hash can check it.
    bool needs_state = true;
    /// They are too large to hold, and are read as they come.
    bool is_streamed = false;
    /// One may be known to repeat the one before.
    bool may_repeat = false;
    /// What to tell the user when no node has one.
    std::string_view advice;
    /// The nodes of the other layer give them.
    bool from_other_layer = false;
};

class FetchedLoader : public Loader {
  public:
    virtual ReplyTraits replies() const = 0;
    /// What there is to ask in these whole units, in order.
    virtual Questions questions(Range units, const LoaderOptions& options, const StoredInputs& stored) const = 0;
    /// The same for one block, which need not be stored. It tells whether a node serves this loader at all.
    virtual Questions questions_about(const Link& block, const LoaderOptions& options) const = 0;
};

bool asks_other_layer(const Loader& loader);

class DerivedLoader : public Loader {
  public:
    /// Adds the rows of these whole units. Throws BadData if the inputs do not fit each other.
    virtual void derive(Range units, const LoaderOptions& options, const StoredInputs& stored, Batch& batch) const = 0;
};

}  // namespace chainkeep
