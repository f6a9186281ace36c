#pragma once

#include "consensus/block.hpp"
#include "consensus/slot_table.hpp"

namespace chainkeep::consensus {

/// What the tables of the blocks loader are derived from.
struct BlockSource {
    const Block& block;
    const ChainSpec& spec;
    bool recover_senders = false;
    /// `block.payload()`, which each transaction's row asks for many times.
    const ExecutionPayload* known_payload = nullptr;

    Slot slot() const { return block.message.slot; }
    Timestamp time() const { return spec.time_of(slot()); }
    const BeaconBlockBody& body() const { return block.message.body; }
    const ExecutionPayload* payload() const { return known_payload; }
};

template <class Item>
using BlockItem = ItemOf<BlockSource, Item>;

/// A table with a row for each item that `items_of` finds in a block.
template <class Item>
Derivation<BlockSource> block_table(std::string_view name, std::string_view meaning, std::vector<std::string> key,
                                    auto items_of, Fields<BlockItem<Item>> fields,
                                    std::vector<std::string> lookups = {}) {
    return derive_from(slot_table<BlockSource, Item>(name, meaning, std::move(key), fields, std::move(lookups)),
                       items_of);
}

/// The block itself, and the votes in it.
Derivations<BlockSource> block_tables();
/// Deposits, exits, slashings and BLS changes.
Derivations<BlockSource> operation_tables();
/// The execution payload, and the blobs that come with it.
Derivations<BlockSource> payload_tables();
/// What the execution layer asks of the consensus layer.
Derivations<BlockSource> request_tables();
/// Bids, the votes on payloads, and what builders ask for.
Derivations<BlockSource> builder_tables();

inline uint32_t count32(const auto& items) {
    return static_cast<uint32_t>(items.size());
}

}  // namespace chainkeep::consensus
