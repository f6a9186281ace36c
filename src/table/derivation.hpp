#pragma once

#include <memory>

#include "table/declare.hpp"

namespace chainkeep {

/// One item of a list in a block, and its place in that list.
template <class Block, class Item>
struct ItemOf {
    const Block& block;
    const Item& item;
    uint64_t index;
};

/// A table, with the way to fill it from a `Block`.
template <class Block>
struct Derivation {
    std::shared_ptr<const Table> table;
    std::function<void(const Block&, Batch&)> fill;
};

template <class Block>
using Derivations = std::vector<Derivation<Block>>;

template <class Block>
Tables tables_of(const Derivations<Block>& derivations) {
    Tables tables;
    for (const auto& derivation : derivations) tables.push_back(derivation.table.get());
    return tables;
}

/// A table with a row for each item that `items_of` finds in a block, given in key order.
template <class Block, class Item>
Derivation<Block> derive_from(TableOf<ItemOf<Block, Item>> table, auto items_of,
                              const std::vector<std::string>& lookups = {}) {
    table.lookups.append_range(lookups);
    auto shared = std::make_shared<const decltype(table)>(std::move(table));
    return {shared, [shared, items_of](const Block& block, Batch& batch) {
                uint64_t index = 0;
                for (const Item& item : items_of(block)) batch.add(*shared, {block, item, index++});
            }};
}

/// A list of one item, or of none.
template <class Item>
std::span<const Item> just(const Item& item) {
    return {&item, 1};
}
template <class Item>
std::span<const Item> just(const std::optional<Item>& item) {
    return item ? just(*item) : std::span<const Item>();
}

}  // namespace chainkeep
