#pragma once

#include "execution/block.hpp"
#include "table/derivation.hpp"

namespace chainkeep::execution {

template <class Item>
using BlockItem = ItemOf<Block, Item>;

/// Declares a table whose rows start with their block's number and time. `key` is what tells one block's rows apart.
template <class Item>
TableOf<BlockItem<Item>> block_table(std::string_view name, std::string_view meaning, std::vector<std::string> key,
                                     Fields<BlockItem<Item>> fields) {
    using Row = const BlockItem<Item>&;
    key.insert(key.begin(), "block_number");
    TableOf<BlockItem<Item>> table(
        name, meaning, std::move(key),
        {
            {"block_number", "The block's number.", [](Row r) { return r.block.header.number; }},
            {"block_timestamp", "The block's time.", [](Row r) { return r.block.header.time(); }},
            {"block_hash", "The block's hash.", [](Row r) { return r.block.header.hash; }},
        });
    table.add_fields(fields);
    table.by_position = true;
    return table;
}

/// The header, the transactions with their receipts, and what else the body lists.
Derivations<Block> block_tables();
/// Logs, and the token transfers among them.
Derivations<Block> log_tables();
Derivation<Block> rollup_fees_table();

}  // namespace chainkeep::execution
