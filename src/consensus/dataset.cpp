#include "consensus/dataset.hpp"

#include <charconv>

#include "consensus/block.hpp"

namespace chainkeep::consensus {

BlockFacts facts_of(const Block& block) {
    const BeaconBlockBody& body = block.message.body;
    BlockContents contents{body.sync_aggregate.transform(participants).value_or(0), block.requests().count()};
    if (!body.deposits.empty()) contents.operations.insert("deposits");
    if (!body.proposer_slashings.empty()) contents.operations.insert("proposer_slashings");
    if (!body.attester_slashings.empty()) contents.operations.insert("attester_slashings");
    return {block.link().position,        block.root,
            block.message.parent_root,    block.body_root,
            block.message.proposer_index, {std::from_range, block.commitments()},
            std::move(contents)};
}

ValidatorFilter ValidatorFilter::shared_with(const ValidatorFilter& other) const {
    if (!indexes || !other.indexes) return indexes ? *this : other;
    return {indexes->clip(*other.indexes)};
}

std::string ValidatorFilter::to_json() const {
    std::string items;
    for (const Range range : indexes.value_or(RangeSet()).ranges()) {
        for (uint64_t index = range.begin; index < range.end; ++index)
            items += fmt::format(R"({}"{}")", items.empty() ? "" : ",", index);
    }
    return "[" + items + "]";
}

RawTable raw_table(std::string_view loader, LongReplies long_replies) {
    using Row = const SubjectItem<RawReply>&;
    RawTable table = slot_table<Subject, RawReply>(fmt::format("raw_{}", loader),
                                                   fmt::format("The node's replies for `{}`.", loader), {}, {});
    if (long_replies == LongReplies::in_parts) {
        table.add_fields({{"payload", "The reply, byte for byte; NULL if it is long, and so kept in parts.", [](Row r) {
                               return r.item.payload.transform([](std::string_view bytes) { return Payload{bytes}; });
                           }}});
    } else {
        table.add_fields({{"payload", "The reply, byte for byte.", [](Row r) { return Payload{*r.item.payload}; }}});
    }
    table.add_fields({
        {"payload_hash", "The reply's 64-bit XXH3, in hex.", [](Row r) { return r.item.hash; }},
        {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
    });
    return table;
}

RawPartsTable raw_parts_table(std::string_view name) {
    using Row = const SubjectItem<std::string_view>&;
    return slot_table<Subject, std::string_view>(
        name, "The replies that are too long for one value, in parts of about a megabyte.", {"part"},
        {
            {"part", "Counts from 0.", [](Row r) { return r.index; }},
            {"payload", "The next bytes of the reply.", [](Row r) { return Payload{r.item}; }},
        });
}

int64_t parse_int64(std::string_view decimal) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(decimal.begin(), decimal.end(), value);
    if (error != std::errc{} || end != decimal.end()) throw BadData("not a signed decimal number of at most 64 bits");
    return value;
}

std::vector<uint64_t> parse_indexes(Json array) {
    std::vector<uint64_t> indexes;
    for (const Json& item : array.items()) indexes.push_back(parse_uint64(item.scalar()));
    return indexes;
}

}  // namespace chainkeep::consensus
