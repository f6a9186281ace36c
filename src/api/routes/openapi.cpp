#include "api/routes/openapi.hpp"

#include "api/query/filters.hpp"
#include "api/routes/json_schema.hpp"
#include "catalogue/loaders.hpp"

namespace chainkeep::api {
namespace {

JsonObject wrapped(std::string_view name, const JsonObject& value) {
    return JsonObject().add(name, value);
}

JsonObject json_content(const JsonObject& shape) {
    return wrapped("application/json", wrapped("schema", shape));
}

JsonObject error_schema() {
    using namespace schema;
    const JsonObject properties =
        JsonObject()
            .add("code",
                 of_type("string").add(
                     "enum", std::array{"bad_request", "unauthorized", "forbidden_host", "not_indexed", "not_found",
                                        "no_such_table", "no_such_route", "method_not_allowed", "reorged", "too_large",
                                        "store_unavailable", "too_many_streams", "timeout"}))
            .add("message", of_type("string"))
            .add("indexed", list_of(range()).add("description", "With `not_found`: where it was looked for."))
            .add("start", of_type("integer").add("description", "With `reorged`: the first position that changed."))
            .add("resume_cursor",
                 of_type("string").add("description", "With `reorged`: the cursor that goes on from `start`."));
    return object_of(
        {{"error", of_type("object").add("properties", properties).add("required", std::array{"code", "message"})}});
}

JsonObject filters_parameter() {
    return JsonObject()
        .add("name", "filters")
        .add("in", "query")
        .add("description",
             "`COLUMN=VALUE` for any of the filters that the table's schema lists, with commas between alternatives.")
        .add("style", "form")
        .add("explode", true)
        .add("schema", schema::of_type("object").add("additionalProperties", schema::of_type("string")));
}

JsonObject content_of(const Route& route) {
    if (route.reply == Reply::events) return wrapped("text/event-stream", {});
    JsonObject content = json_content(route.schema);
    if (route.reply == Reply::any_format)
        content.add(media_type_of(Format::arrow), JsonObject()).add(media_type_of(Format::csv), JsonObject());
    return content;
}

JsonObject row_schema(const Table& table) {
    const std::string filters = table.lookups.empty() ? "" : fmt::format(" Filters: {}.", filter_names(table));
    return schema::object_of(schema::columns_of(table)).add("description", table.meaning + filters);
}

/// The built-in tables, and then those that the store's own definitions add.
Tables all_tables(Layer layer, const Catalogue* catalogue) {
    Tables tables = documented_tables(layer);
    if (catalogue == nullptr) return tables;
    for (const Loader* loader : catalogue->loaders()) {
        for (const Table* table : loader->info().tables()) {
            if (!std::ranges::contains(tables, table->name, &Table::name)) tables.push_back(table);
        }
    }
    return tables;
}

JsonObject operation_of(const Route& route) {
    std::vector<JsonObject> parameters;
    for (const Parameter& parameter : route.parameters) {
        const bool in_path = route.path.contains(fmt::format("{{{}}}", parameter.name));
        const bool is_number = std::ranges::contains(std::array{"start", "end", "limit", "after"}, parameter.name);
        parameters.push_back(JsonObject()
                                 .add("name", parameter.name)
                                 .add("in", in_path ? "path" : "query")
                                 .add("required", in_path)
                                 .add("description", parameter.meaning)
                                 .add("schema", schema::of_type(is_number ? "integer" : "string")));
    }
    if (route.takes_filters) parameters.push_back(filters_parameter());
    const JsonObject error = json_content(JsonObject().add("$ref", "#/components/schemas/error"));
    const JsonObject responses =
        JsonObject()
            .add("200", JsonObject().add("description", "The answer.").add("content", content_of(route)))
            .add("default", JsonObject().add("description", "An error.").add("content", error));
    return JsonObject().add("summary", route.summary).add("parameters", parameters).add("responses", responses);
}

}  // namespace

std::string openapi_of(const Routes& routes, const Catalogue* execution) {
    JsonObject paths;
    const auto add_paths = [&](const Routes& some) {
        for (const Route& route : some) paths.add(route.path, wrapped("get", operation_of(route)));
    };
    JsonObject schemas = wrapped("error", error_schema());
    for (const Layer layer : layers) {
        const Tables tables = all_tables(layer, layer == Layer::execution ? execution : nullptr);
        for (const Table* table : tables)
            schemas.add(fmt::format("{}.{}", name_of(layer), table->name), row_schema(*table));
        for (const Table* table : tables | std::views::drop(documented_tables(layer).size()))
            add_paths(routes_of_table(layer, *table));
    }
    add_paths(routes);
    const std::string limits = fmt::format(
        "Read-only. Ends are exclusive. A page has at most {} rows ({} of a raw table) or about {} MiB, and looks "
        "through at most {} "
        "slots or blocks. A request gets {} s, and its URL {} bytes.",
        most_page_rows, most_raw_rows, Found::most_bytes >> 20, most_page_positions, time_limit_seconds, longest_url);
    return JsonObject()
        .add("openapi", "3.1.0")
        .add("info",
             JsonObject().add("title", "chainkeep").add("version", CHAINKEEP_VERSION).add("description", limits))
        .add("security", std::array{JsonObject(), JsonObject().add("token", JsonText{"[]"})})
        .add("paths", paths)
        .add("components",
             wrapped("schemas", schemas)
                 .add("securitySchemes", wrapped("token", schema::of_type("http").add("scheme", "bearer"))))
        .text();
}

}  // namespace chainkeep::api
