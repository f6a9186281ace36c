#include "api/query/row_json.hpp"
#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "consensus/blocks/loader.hpp"
#include "execution/loader.hpp"
#include "execution/traces/loader.hpp"

namespace chainkeep::api {
namespace {

const LoaderInfo& owner_of(std::string_view table_name) {
    const LoaderInfo& traces = execution::traces_info();
    return std::ranges::contains(traces.derived, table_name, &Table::name) ? traces : execution::blocks_info();
}

const Table& table(std::string_view name) {
    return owner_of(name).table(name);
}

JsonObject rows_schema(std::string_view name) {
    return schema::list_of(schema::row_of(Layer::execution, table(name)));
}

const Table& brief_transactions() {
    static const Table brief =
        table("transactions").select({"transaction_index", "transaction_hash", "from_address", "to_address"});
    return brief;
}

/// Nothing unless the consensus layer has the payload of this block.
std::optional<Position> slot_of(const Rows& block, LayerReader& consensus) {
    // From Gloas on, a payload may be recorded a few slots after its own.
    constexpr uint64_t most_slots_later = 1000;
    if (!consensus.exists()) return std::nullopt;
    const Table& blocks = *block.table;
    const Timestamp time{block.columns[blocks.index_of("block_timestamp")].number<int64_t>(0) / 1000};
    const Position first = std::to_underlying(consensus.spec().first_slot_from(time));
    const Table payloads = consensus::blocks_info().table("execution_payloads").select({"block_hash"});
    const Search search{
        .range = {first, first + most_slots_later},
        .matches = {{{"block_hash"}, {std::string(block.columns[blocks.index_of("block_hash")].text(0))}}},
        .seconds = time_limit_seconds};
    const Rows rows = consensus.store().search(payloads, search).rows;
    return rows.count > 0 ? std::optional(rows.columns.front().number<Position>(0)) : std::nullopt;
}

Response block(const Reading& reading, const Arguments& arguments, LayerReader& consensus) {
    const Position number = position_named(reading, arguments.at("id"));

    const Search own{.range = {number, number + 1}};
    const Rows found = reading.search(table("blocks"), own).rows;
    if (found.count == 0) throw not_found(fmt::format("block {}", number), RangeSet(own.range));
    return single(reading, number,
                  row_json(found, 0)
                      .add("slot", slot_of(found, consensus))
                      .add("transactions", reading.all_rows(brief_transactions(), own))
                      .add("withdrawals", reading.all_rows(table("withdrawals"), own)));
}

JsonObject block_schema() {
    schema::Members members = schema::columns_of(table("blocks"));
    members.emplace_back("slot", schema::or_null(schema::of_type("integer")));
    members.emplace_back("transactions", schema::list_of(schema::object_of(schema::columns_of(brief_transactions()))));
    members.emplace_back("withdrawals", rows_schema("withdrawals"));
    return schema::single_of(schema::object_of(members));
}

constexpr std::array of_a_transaction{"logs", "token_transfers", "authorizations"};

Rows find_transaction(const Reading& reading, const Arguments& arguments) {
    const std::string hash = parse_hex("hash", arguments.at("hash"), sizeof(Hash));
    const RangeSet indexed = reading.derived(execution::blocks_info());
    const Table& transactions = table("transactions");
    Rows rows =
        reading.search(transactions, {.range = indexed.hull(), .matches = {{{"transaction_hash"}, {hash}}}}).rows;
    if (rows.count == 0) throw not_found(hash, indexed);
    return rows;
}

Response transaction(const Reading& reading, const Arguments& arguments) {
    const Rows rows = find_transaction(reading, arguments);
    const auto number = rows.columns.front().number<Position>(0);
    const Search own{.range = {number, number + 1}, .matches = {{{"transaction_index"}, {key_of(rows, 0).at(1)}}}};
    JsonObject data = row_json(rows, 0);
    for (const char* name : of_a_transaction) data.add(name, reading.all_rows(table(name), own));
    return single(reading, number, data);
}

/// A tree may have a million frames, so it comes in pages.
Response call_tree(const Reading& reading, const Arguments& arguments) {
    Listing listing{table("traces"), &execution::traces_info()};
    // Bad parameters are refused before the costly look-up.
    PageRequest::parse(listing, arguments);
    const Rows rows = find_transaction(reading, arguments);
    const auto number = rows.columns.front().number<Position>(0);
    if (!reading.derived(execution::traces_info()).contains(number))
        throw Refusal(404, "not_indexed", "the store has no traces of block {}", number);
    listing.matches = {{{"transaction_index"}, {key_of(rows, 0).at(1)}}};
    PageRequest request = PageRequest::of(listing, arguments);
    request.start = number;
    request.end = number + 1;
    return {.body = page_of(reading, listing, request).to_json().text()};
}

std::vector<Parameter> call_tree_parameters() {
    std::vector<Parameter> parameters = with_paging({{"hash", "Its hash."}});
    std::erase_if(parameters, [](const Parameter& one) { return one.name == "start" || one.name == "end"; });
    return parameters;
}

JsonObject transaction_schema() {
    schema::Members members = schema::columns_of(table("transactions"));
    for (const char* name : of_a_transaction) members.emplace_back(name, rows_schema(name));
    return schema::single_of(schema::object_of(members));
}

std::vector<Match> log_matches(const Arguments& arguments) {
    std::vector<Match> matches;
    for (const std::string name : {"address", "topic0", "topic1", "topic2", "topic3"}) {
        if (const auto text = arguments.find(name))
            matches.push_back(
                {{name}, parse_hex_list(name, *text, name == "address" ? sizeof(Address) : sizeof(Hash))});
    }
    return matches;
}

std::vector<Match> party_matches(const Arguments& arguments) {
    std::vector<Match> matches{
        {{"from_address", "to_address"}, {parse_hex("address", arguments.at("address"), sizeof(Address))}}};
    if (const auto tokens = arguments.find("token"))
        matches.push_back({{"token_address"}, parse_hex_list("token", *tokens, sizeof(Address))});
    return matches;
}

}  // namespace

Routes execution_routes(LayerReader& layer, LayerReader& consensus) {
    const auto one = [&layer](Response (*reply)(const Reading&, const Arguments&)) {
        return [&layer, reply](const Arguments& arguments) {
            return layer.read(std::bind_back(reply, std::cref(arguments)));
        };
    };
    const auto list = [&layer](std::string path, std::string summary, std::vector<Parameter> own, std::string_view name,
                               std::vector<Match> (*matches_of)(const Arguments&)) -> Route {
        return {std::move(path), std::move(summary), with_paging(std::move(own)),
                schema::page_of(schema::row_of(Layer::execution, table(name))),
                [&layer, name, matches_of](const Arguments& arguments) {
                    const Listing listing{table(name), &owner_of(name), matches_of(arguments)};
                    return layer.read([&](const Reading& reading) {
                        return Response{.body = page_of(reading, listing, arguments).to_json().text()};
                    });
                }};
    };
    const std::string any_of = fmt::format("One value, or any of up to {} with commas.", most_list_items);
    const Parameter address{"address", "An address, in any letter case."};
    return {
        {"/v1/execution/blocks/{id}",
         "A block, with its slot, its withdrawals and the hashes of its transactions.",
         {{"id", "A number, a hash or `latest`."}},
         block_schema(),
         [&](const Arguments& arguments) {
             return layer.read(std::bind_back(block, std::cref(arguments), std::ref(consensus)));
         }},
        {"/v1/execution/transactions/{hash}",
         "A transaction with its receipt, logs, token transfers and authorizations.",
         {{"hash", "Its hash."}},
         transaction_schema(),
         one(transaction)},
        {"/v1/execution/transactions/{hash}/traces",
         "A transaction's call tree: its frames in the order that they start, each with its `trace_address`.",
         call_tree_parameters(), schema::page_of(schema::row_of(Layer::execution, table("traces"))), one(call_tree)},
        list("/v1/execution/logs", "Logs, by contract and topics.",
             {{"address", any_of}, {"topic0", any_of}, {"topic1", any_of}, {"topic2", any_of}, {"topic3", any_of}},
             "logs", log_matches),
        list("/v1/execution/addresses/{address}/transactions", "The transactions from or to an address.", {address},
             "transactions", party_matches),
        list("/v1/execution/addresses/{address}/transfers", "The token transfers from or to an address.",
             {address, {"token", "Only these contracts. " + any_of}}, "token_transfers", party_matches),
        list("/v1/execution/addresses/{address}/native-transfers",
             "The transfers of ether from or to an address, from traces.", {address}, "native_transfers",
             party_matches),
    };
}

}  // namespace chainkeep::api
