#pragma once

#include <string>

#include "table/derivation.hpp"

namespace chainkeep::consensus {

/// Declares a table whose rows start with the slot of a `Source`, which has `slot()` and `time()`.
/// `key` is what tells the rows of one slot apart.
template <class Source, class Item>
TableOf<ItemOf<Source, Item>> slot_table(std::string_view name, std::string_view meaning, std::vector<std::string> key,
                                         Fields<ItemOf<Source, Item>> fields, std::vector<std::string> lookups = {}) {
    using Row = const ItemOf<Source, Item>&;
    key.insert(key.begin(), "slot");
    TableOf<ItemOf<Source, Item>> table(
        name, meaning, std::move(key),
        {
            {"slot", "The slot.", [](Row row) { return row.block.slot(); }},
            {"slot_timestamp", "When the slot starts.", [](Row row) { return row.block.time(); }},
        });
    table.add_fields(fields);
    table.by_position = true;
    table.lookups = std::move(lookups);
    return table;
}

}  // namespace chainkeep::consensus
