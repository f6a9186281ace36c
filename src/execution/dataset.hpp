#pragma once

#include "codec/json.hpp"
#include "table/derivation.hpp"
#include "table/loader.hpp"

namespace chainkeep::execution {

/// The stored block that a reply, or a row, is about.
struct Subject {
    uint64_t number = 0;
    Timestamp time;
    Hash hash{};
};

template <class Item>
using SubjectItem = ItemOf<Subject, Item>;

/// A loader that asks a node one question about each block: what it asks, and how it reads the answer. It does no I/O.
struct Dataset {
    LoaderInfo info;
    ReplyTraits replies;
    /// The JSON-RPC calls that ask about a block, best first. The next is tried where a node lacks a method.
    std::vector<Request> (*requests)(const Subject&) = nullptr;
    /// Checks a call's `result` and adds its rows. Throws BadData.
    void (*read)(const Subject&, Json result, Batch&) = nullptr;
};

/// Declares a table whose rows start with the subject's number, time and hash. `key` tells one block's rows apart.
template <class Item>
TableOf<SubjectItem<Item>> subject_table(std::string_view name, std::string_view meaning, std::vector<std::string> key,
                                         Fields<SubjectItem<Item>> fields) {
    using Row = const SubjectItem<Item>&;
    key.insert(key.begin(), "block_number");
    TableOf<SubjectItem<Item>> table(name, meaning, std::move(key),
                                     {
                                         {"block_number", "The block's number.", [](Row r) { return r.block.number; }},
                                         {"block_timestamp", "The block's time.", [](Row r) { return r.block.time; }},
                                         {"block_hash", "The block's hash.", [](Row r) { return r.block.hash; }},
                                     });
    table.add_fields(fields);
    table.by_position = true;
    return table;
}

using RawTable = TableOf<SubjectItem<std::string_view>>;

/// Declares `raw_<loader>`.
RawTable raw_table(std::string_view loader);

std::unique_ptr<const Loader> loader_of(const Dataset& dataset);

}  // namespace chainkeep::execution
