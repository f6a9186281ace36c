#include "codec/ssz/root.hpp"
#include "consensus/blocks/loader.hpp"
#include "consensus/public_networks.hpp"
#include "era/format.hpp"

namespace chainkeep::era {
namespace {

template <class Value>
Value value_at(std::string_view ssz, size_t offset) {
    Value value{};
    ssz.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
}

/// The fields with which a BeaconState begins, in every fork. The rest of it is never read.
struct StateFront {
    StateFront(E2Store& file, const Entry& state, uint64_t slots)
        : vector_bytes(slots * sizeof(Hash)), bytes(file.inflate_front(state, roots_offset + 2 * vector_bytes)) {}

    Hash validators_root() const { return value_at<Hash>(bytes, 8); }
    Position slot() const { return value_at<Position>(bytes, 40); }
    std::string fork_version() const { return to_hex(value_at<FixedBytes<4>>(bytes, 52)); }
    /// The root of the last block at or before the era's slot with this index.
    Hash block_root(uint64_t index) const { return value_at<Hash>(bytes, roots_offset + index * sizeof(Hash)); }

    /// What `historical_roots`, or later `historical_summaries`, has for the era.
    Hash historical_root() const {
        ssz::Tree tree;
        const auto root_of = [&](size_t offset) {
            return tree.of_bytes(as_bytes(bytes).subspan(offset, vector_bytes), vector_bytes / sizeof(Hash));
        };
        std::array roots{root_of(roots_offset), root_of(roots_offset + vector_bytes)};
        return tree.hash_of(tree.of_nodes(roots, roots.size()));
    }

    /// `block_roots` starts here, and `state_roots` follows it.
    static constexpr size_t roots_offset = 176;

    size_t vector_bytes;
    std::string bytes;
};

/// The entries of one era. A file may hold several eras in a row.
struct Group {
    std::vector<Entry> blocks;
    std::optional<Entry> state;
    /// That of the blocks, unless it is the genesis era, and then that of the state.
    std::vector<Entry> indexes;
};

std::vector<Group> groups_in(const std::vector<Entry>& entries) {
    std::vector<Group> groups;
    for (const Entry& entry : entries) {
        if (entry.kind == Kind::version) groups.emplace_back();
        if (entry.kind == Kind::beacon_block) groups.back().blocks.push_back(entry);
        if (entry.kind == Kind::beacon_state) groups.back().state = entry;
        if (entry.kind == Kind::slot_index) groups.back().indexes.push_back(entry);
    }
    return groups;
}

/// Without a state, only its child vouches for a block. So the last that can be read is left out.
void add_by_parents(E2Store& file, const Group& group, Contents& contents, std::string_view cause) {
    // The message follows its own offset and the signature, and begins with its slot, its proposer and its parent.
    constexpr size_t slot_offset = 100;
    constexpr size_t parent_offset = slot_offset + 16;
    std::optional<ListedBlock> last;
    for (const Entry& entry : group.blocks) {
        std::string front;
        try {
            front = file.inflate_front(entry, parent_offset + sizeof(Hash));
        } catch (const BadData&) {
            break;
        }
        const auto slot = value_at<Position>(front, slot_offset);
        if (slot < (last ? last->position + 1 : contents.range.end) || slot >= no_end) break;
        if (last) {
            last->hash = value_at<Hash>(front, parent_offset);
            contents.range = {contents.range.empty() ? last->position : contents.range.begin, last->position + 1};
            contents.blocks.push_back(*last);
        }
        last = {slot, {}, {entry}};
    }
    contents.flaw =
        fmt::format("it is cut or damaged at slot {}: {}", last ? last->position : contents.range.end, cause);
}

class BeaconFormat : public Format {
  public:
    explicit BeaconFormat(consensus::ChainSpec spec) : spec_(std::move(spec)) {
        if (slots_ == 0 || slots_ > most_slots)
            throw Error("the spec's SLOTS_PER_HISTORICAL_ROOT is not from 1 to {}", most_slots);
    }

    Layer layer() const override { return Layer::consensus; }

    void check_network(const FileName& name) const override {
        if (name.network != spec_.network_name() && consensus::public_spec(name.network))
            throw BadData("it is of {}, and not of {}", name.network, spec_.network_name());
    }

    /// An era is named for its end.
    Range range_of(uint64_t era) const override { return {back_from(era, 1) * slots_, era * slots_}; }

    std::optional<Range> peek(E2Store& file, const FileName& name) const override {
        if (!name.era || !file.last_entry(Kind::slot_index, 3 * sizeof(uint64_t))) return std::nullopt;
        const Range range = range_of(*name.era);
        return file.number_from_end(2) == range.end ? std::optional(range) : std::nullopt;
    }

    Contents open(E2Store& file, const FileName& name) const override {
        Contents contents;
        std::optional<StateFront> state;
        for (const Group& group : groups_in(file.scan())) {
            try {
                if (!group.state) throw BadData("it has no state");
                within("its state", [&] { state.emplace(file, *group.state, slots_); });
            } catch (const BadData& damage) {
                add_by_parents(file, group, contents, damage.what());
                return contents;
            }
            check_state(*state);
            if (group.indexes.size() < (state->slot() == 0 ? 1U : 2U)) {
                add_by_parents(file, group, contents, "it has no index");
                return contents;
            }
            add_era(file, group, *state, contents);
        }
        name.check_root(state->slot() == 0 ? state->validators_root() : state->historical_root(),
                        "its last era's root");
        return contents;
    }

  protected:
    std::unique_ptr<Record> decode(E2Store& file, const ListedBlock& block) const override {
        return std::make_unique<consensus::BlockRecord>(
            consensus::Reply{file.inflate(block.entries.front()), consensus::Wire::ssz}, spec_);
    }

  private:
    static constexpr uint64_t most_slots = 1 << 16;

    void check_state(const StateFront& state) const {
        if (state.validators_root() != spec_.genesis().validators_root)
            throw BadData("it is not of {}, as its genesis validators root is {}", spec_.network_name(),
                          to_hex(state.validators_root()));
        if (state.slot() % slots_ != 0 || state.slot() >= no_end)
            throw BadData("its state is of slot {}, which ends no era", state.slot());
        const consensus::ScheduledFork& fork = spec_.fork_at(consensus::Slot{state.slot()});
        if (!fork.version.empty() && state.fork_version() != to_lower(fork.version)) {
            throw BadData(
                "it has the fork version {} at slot {}, where the spec has {}; --beacon gives a node's newer spec",
                state.fork_version(), state.slot(), fork.name);
        }
    }

    void add_era(E2Store& file, const Group& group, const StateFront& state, Contents& contents) const {
        const auto of_state = within("its index", [&] { return file.numbers(group.indexes.back(), 3); });
        if (of_state[0] != state.slot() || target_of(group.indexes.back(), of_state[1]) != group.state->offset ||
            of_state[2] != 1)
            throw BadData("its index does not lead to the state of slot {}", state.slot());
        if (state.slot() == 0) return;

        const Range era = range_of(state.slot() / slots_);
        if (contents.range.empty()) {
            contents.range = era;
        } else if (std::exchange(contents.range.end, era.end) != era.begin) {
            throw BadData("its eras are not in a row at slot {}", era.begin);
        }
        list_blocks(file, group, state, contents);
        // Where the first slot is empty, its root is that of the block before.
        if (era == contents.range && (contents.blocks.empty() || contents.blocks.front().position > era.begin))
            contents.before = state.block_root(0);
    }

    void list_blocks(E2Store& file, const Group& group, const StateFront& state, Contents& contents) const {
        const Entry& index = group.indexes.front();
        const Position start = state.slot() - slots_;
        const auto numbers = within("its index", [&] { return file.numbers(index, slots_ + 2); });
        if (numbers.front() != start || numbers.back() != slots_)
            throw BadData("its index is not that of the era from slot {}", start);
        auto next = group.blocks.begin();
        for (uint64_t i = 0; i < slots_; ++i) {
            const uint64_t target = target_of(index, numbers[1 + i]);
            // The specification marks an empty slot with 0, and Nimbus with the offset of the file's start.
            const bool has_block = target != 0 && target != index.offset;
            const Hash previous = i > 0                     ? state.block_root(i - 1)
                                  : contents.blocks.empty() ? Hash{}
                                                            : contents.blocks.back().hash;
            if (previous != Hash{} && has_block == (state.block_root(i) == previous))
                throw BadData("its index and its state disagree on whether slot {} has a block", start + i);
            if (!has_block) continue;
            if (next == group.blocks.end() || next->offset != target)
                throw BadData("its index is wrong at slot {}", start + i);
            contents.blocks.push_back({start + i, state.block_root(i), {*next++}});
        }
        if (next != group.blocks.end()) throw BadData("its index lacks a block of the era from slot {}", start);
    }

    consensus::ChainSpec spec_;
    uint64_t slots_ = spec_.number("SLOTS_PER_HISTORICAL_ROOT").value_or(8192);
};

}  // namespace

std::unique_ptr<Format> format_of(const consensus::ChainSpec& spec) {
    return std::make_unique<BeaconFormat>(spec);
}

}  // namespace chainkeep::era
