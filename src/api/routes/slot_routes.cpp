#include "api/query/row_json.hpp"
#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "consensus/blocks/loader.hpp"

namespace chainkeep::api {
namespace {

const Table& beacon_table(std::string_view name) {
    return consensus::blocks_info().table(name);
}

Tables operation_tables() {
    Tables tables = consensus::blocks_info().derived;
    std::erase_if(tables, [](const Table* one) { return one->name == "slots" || one->name == "blocks"; });
    return tables;
}

/// The block's own row tells of many tables that they have nothing, which saves a query each.
bool is_ruled_out(const Table& operations, const Rows& block, const consensus::ChainSpec& spec) {
    const std::string& name = operations.name;
    if (name == "execution_payload_bids" || name == "payload_attestations" || name.starts_with("builder_"))
        return !spec.has_bids_at(consensus::Slot{block.columns.front().number<Position>(0)});
    const std::string count = name.ends_with("_requests")  ? "execution_requests_count"
                              : name == "blob_commitments" ? "blob_kzg_commitments_count"
                                                           : name + "_count";
    const Table& blocks = *block.table;
    if (!std::ranges::contains(blocks.columns, count, &Column::name)) return false;
    return cell_json(blocks, blocks.columns[blocks.index_of(count)], block.columns[blocks.index_of(count)], 0).text ==
           "0";
}

Response slot(const Reading& reading, const Arguments& arguments) {
    const Position number = position_named(reading, arguments.at("id"));

    const Search own{.range = {number, number + 1}};
    auto slots = reading.all_rows(beacon_table("slots"), own);
    if (slots.empty()) throw not_found(fmt::format("slot {}", number), RangeSet(own.range));
    const Rows block = reading.search(beacon_table("blocks"), own).rows;
    JsonObject& data = slots.front().add("block", block.count == 0 ? std::nullopt : std::optional(row_json(block, 0)));
    for (const Table* operations : operation_tables()) {
        const bool has_none = block.count == 0 || is_ruled_out(*operations, block, *reading.spec);
        data.add(operations->name, has_none ? std::vector<JsonObject>() : reading.all_rows(*operations, own));
    }
    return single(reading, number, data);
}

JsonObject slot_schema() {
    schema::Members members = schema::columns_of(beacon_table("slots"));
    members.emplace_back("block", schema::or_null(schema::row_of(Layer::consensus, beacon_table("blocks"))));
    for (const Table* operations : operation_tables())
        members.emplace_back(operations->name, schema::list_of(schema::row_of(Layer::consensus, *operations)));
    return schema::single_of(schema::object_of(members));
}

}  // namespace

Routes slot_routes(LayerReader& layer) {
    return {{"/v1/consensus/slots/{id}",
             "A slot, with its block and that block's operations. A missed slot has the status `missed` and no block.",
             {{"id", "A slot, a block's root or `latest`."}},
             slot_schema(),
             [&layer](const Arguments& arguments) { return layer.read(std::bind_back(slot, std::cref(arguments))); }}};
}

}  // namespace chainkeep::api
