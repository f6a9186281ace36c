#pragma once

#include <functional>
#include <set>

#include "codec/json.hpp"
#include "consensus/block.hpp"
#include "consensus/slot_table.hpp"
#include "table/loader.hpp"

namespace chainkeep::consensus {

/// What a block holds, as far as a node's answers about it depend on that.
struct BlockContents {
    uint64_t sync_signers = 0;
    uint64_t requests = 0;
    /// Of the tables that the dataset names in `operations`, those in which the block has rows.
    std::set<std::string_view> operations;
};

/// What other loaders need to know of a stored block.
struct BlockFacts {
    Position slot = 0;
    Root root{};
    Root parent_root{};
    Root body_root{};
    uint64_t proposer_index = 0;
    std::vector<KzgCommitment> commitments;
    /// Nothing for a block that is known only by its header.
    std::optional<BlockContents> contents;
};

struct Block;
BlockFacts facts_of(const Block& block);

/// The validators that rows are kept for: all of them, or those of a set of indexes.
struct ValidatorFilter {
    std::optional<RangeSet> indexes;

    bool keeps(uint64_t index) const { return !indexes || indexes->contains(index); }
    /// The validators that both keep.
    ValidatorFilter shared_with(const ValidatorFilter& other) const;
    /// As the API takes them: a JSON array of strings, empty for all.
    std::string to_json() const;
};

/// The slot, block or epoch that a reply, or a row, is about.
struct Subject {
    Position position;
    const ChainSpec& spec;
    const ValidatorFilter& validators;
    /// The stored blocks from `position` on, as far as the dataset reaches. They may be none.
    std::span<const BlockFacts> blocks;

    Slot slot() const { return Slot{position}; }
    Timestamp time() const { return spec.time_of(slot()); }
    uint64_t epoch() const { return position / spec.slots_per_epoch(); }
    /// Of a dataset that is due for each block.
    const BlockFacts& block() const { return blocks.front(); }
    Subject at(Position other) const { return {other, spec, validators, blocks}; }
};

template <class Item>
using SubjectItem = ItemOf<Subject, Item>;

enum class Cadence : uint8_t {
    each_block,
    each_slot,
    each_epoch,
    /// The slots that the option `snapshots` names.
    snapshots,
    /// The last slot of each UTC day.
    each_day,
};

/// Holds the items of a streamed reply against each other, and against the rest of it. Each call throws BadData.
class StreamCheck {
  public:
    virtual ~StreamCheck() = default;

    virtual void add(Json item) = 0;
    virtual void finish(Json data) const = 0;
};

/// A loader beside the blocks: when it is due, and either what it asks a node and how it reads the reply, or
/// how it derives its rows from other loaders'. It does no I/O.
struct Dataset {
    LoaderInfo info;
    Fork since = Fork::phase0;
    Cadence cadence{};
    /// Its rows for a subject depend on the chain for this many epochs from there.
    uint64_t epochs_spanned = 0;
    /// `--validators` narrows its rows.
    bool narrows = false;
    /// The tables of operations that it looks for in `BlockContents`.
    std::vector<std::string_view> operations;
    /// A node works its reply out from a state. That is costly, and no hash can check it.
    bool needs_state = true;

    /// What to tell the user when no node has a reply.
    std::string_view advice;

    /// Ways to ask for a subject, best first; none if there is nothing to ask.
    std::vector<Request> (*requests)(const Subject&) = nullptr;
    /// Whether the reply for the slot before must also be the subject's, which then is not asked for.
    bool (*is_unchanged)(const Subject&, Json data_before) = nullptr;
    /// Checks the reply's `data` and adds its rows. Throws BadData, or NotKept before it has added any.
    void (*read)(const Subject&, Json data, Batch&) = nullptr;
    /// A reply with an item for each validator is too large to hold, so those are read as they come.
    struct {
        std::string_view array;
        std::string_view index_key;
        /// Without a filter, no index may be missing.
        bool is_dense = false;
        /// It asks for validators of some statuses, and there may be none.
        bool may_be_empty = false;
        void (*read)(const Subject&, uint64_t index, Json item, Batch&) = nullptr;
        std::unique_ptr<StreamCheck> (*check)(const Subject&) = nullptr;
        /// The only other member of `data`, if it too may be that long. `Dataset::read` gets its distinct items.
        std::string_view repetitive;
    } streamed;

    /// In place of a reply. `previous` is the stored snapshot before the subject's, for a dataset that compares them.
    void (*derive)(const Subject&, Position previous, const TableScan&, Batch&) = nullptr;

    bool asks_a_node() const { return requests != nullptr; }
    /// Its rows are committed, and rolled back, in whole units of this many slots.
    uint64_t unit(const ChainSpec& spec) const { return cadence == Cadence::each_epoch ? spec.slots_per_epoch() : 1; }
    /// How many slots past a subject the last one is that its rows depend on.
    uint64_t reach(const ChainSpec& spec) const {
        return epochs_spanned == 0 ? 0 : epochs_spanned * spec.slots_per_epoch() - 1;
    }
};

/// A reply as its raw table keeps it.
struct RawReply {
    /// Nothing if it is in parts.
    std::optional<std::string_view> payload;
    std::string_view hash;
};

using RawTable = TableOf<SubjectItem<RawReply>>;
using RawPartsTable = TableOf<SubjectItem<std::string_view>>;

enum class LongReplies : uint8_t { whole, in_parts };

/// Declares `raw_<loader>`.
RawTable raw_table(std::string_view loader, LongReplies long_replies = LongReplies::whole);
/// Declares where that table's long replies go.
RawPartsTable raw_parts_table(std::string_view name);

int64_t parse_int64(std::string_view decimal);
/// An array of decimal strings.
std::vector<uint64_t> parse_indexes(Json array);

}  // namespace chainkeep::consensus
