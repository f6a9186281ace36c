#include "api/query/filters.hpp"
#include "api/routes/json_schema.hpp"
#include "api/routes/route.hpp"
#include "api/stream/streams.hpp"

namespace chainkeep::api {
namespace {

LayerReader& reader_named(Readers readers, const Arguments& arguments) {
    const std::string name = to_lower(arguments.at("schema"));
    const auto* layer = std::ranges::find(layers, name, [](Layer one) { return name_of(one); });
    if (layer == layers.end()) throw Refusal(404, "no_such_table", "the schemas are consensus and execution");
    return *readers.at(std::to_underlying(*layer));
}

Response table_rows(Readers readers, const Arguments& arguments) {
    const Format format = arguments.find("format")
                              ? static_cast<Format>(arguments.choice("format", {"json", "arrow", "csv"}))
                              : arguments.accepted;
    return reader_named(readers, arguments).read([&](const Reading& reading) {
        return page_of(reading, listing_of(reading, arguments), arguments).to_response(format);
    });
}

Parameter finalized() {
    return {"finalized", "`true` leaves out the rows that a reorg could still change."};
}

Route rows_route(std::string_view table, std::string summary, std::vector<Parameter> own, const JsonObject& row) {
    own.push_back(finalized());
    own.push_back({"format",
                   "`json`, `csv`, or `arrow` for an IPC stream. The last two have the rest of the page in the headers "
                   "X-Finalized, X-Range, X-Gaps, X-Narrowed, X-Next-Cursor and X-Resume-Cursor."});
    return {.path = fmt::format("/v1/tables/{}", table),
            .summary = std::move(summary),
            .parameters = with_paging(std::move(own)),
            .schema = schema::page_of(row),
            .reply = Reply::any_format};
}

Route stream_route(std::string_view table, std::string_view what, std::vector<Parameter> own) {
    own.insert(own.end(),
               {finalized(),
                {"start", "The first slot or block. By default, the one after the last that is indexed."},
                {"limit", fmt::format("The most rows in an event: {} by default.", default_event_rows)},
                {"cursor", "An event's id, or a page's `resume_cursor`. The header Last-Event-ID overrules it."}});
    return {.path = fmt::format("/v1/stream/{}", table),
            .summary = fmt::format("The new rows of {}, as server-sent events. `rows` holds a page. `rollback` says to "
                                   "drop the rows from its `start` on. `progress` only moves the id, and `failure` "
                                   "holds an error. At most {} streams are open at once.",
                                   what, most_streams),
            .parameters = std::move(own),
            .reply = Reply::events};
}

}  // namespace

Routes table_routes(Readers readers) {
    std::vector<JsonObject> any_row;
    for (const Layer layer : layers) {
        for (const Table* table : documented_tables(layer)) any_row.push_back(schema::row_of(layer, *table));
    }
    const std::vector<Parameter> names{{"schema", "`consensus` or `execution`."}, {"table", "Its name."}};
    Route rows =
        rows_route("{schema}/{table}", "The rows of any table. For `changes` and `reorgs`, the range is of their ids.",
                   names, schema::any_of(any_row));
    rows.answer = std::bind_front(table_rows, readers);
    Route stream = stream_route("{schema}/{table}", "a loader's table", names);
    stream.answer = [readers, streams = std::make_shared<Streams>(readers[0]->store(), readers[1]->store())](
                        const Arguments& arguments) {
        return streams->open(reader_named(readers, arguments), arguments);
    };
    rows.takes_filters = stream.takes_filters = true;
    return {rows, stream};
}

Routes routes_of_table(Layer layer, const Table& table) {
    std::vector<Parameter> filters;
    filters.reserve(table.lookups.size());
    for (const std::string& lookup : table.lookups) {
        filters.push_back({filter_name(lookup),
                           fmt::format("Only the rows with this `{}` ({}), or with any of up to {} with commas.",
                                       lookup, name_of(table.columns[table.index_of(lookup)].type), most_list_items)});
    }
    const std::string path = fmt::format("{}/{}", name_of(layer), table.name);
    return {rows_route(path, table.meaning, filters, schema::row_of(layer, table)),
            stream_route(path, fmt::format("`{}`", table.name), filters)};
}

}  // namespace chainkeep::api
