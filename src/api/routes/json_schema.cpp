#include "api/routes/json_schema.hpp"

#include "api/query/row_json.hpp"

namespace chainkeep::api::schema {
namespace {

JsonObject cell_of(const Table& table, const Column& column) {
    if (is_quoted_integer(table, column)) return of_type("string").add("pattern", "^-?[0-9]+$");
    const JsonObject hex = of_type("string").add("pattern", "^0x[0-9a-f]*$");
    switch (column.type) {
        case Type::boolean: return of_type("boolean");
        case Type::uint32:
        case Type::uint64: return of_type("integer");
        case Type::float64: return of_type("number");
        case Type::timestamp: return of_type("string").add("format", "date-time");
        case Type::uint64_list: return list_of(of_type("integer"));
        case Type::hex_list: return list_of(hex);
        default: return column.type == Type::hex || column.type == Type::bytes ? hex : of_type("string");
    }
}

}  // namespace

JsonObject of_type(std::string_view type) {
    return JsonObject().add("type", type);
}

JsonObject list_of(const JsonObject& item) {
    return of_type("array").add("items", item);
}

JsonObject any_of(const std::vector<JsonObject>& shapes) {
    return JsonObject().add("anyOf", shapes);
}

JsonObject or_null(const JsonObject& shape) {
    return any_of({shape, of_type("null")});
}

JsonObject object_of(const Members& members) {
    JsonObject properties;
    for (const auto& [name, shape] : members) properties.add(name, shape);
    return of_type("object")
        .add("properties", properties)
        .add("required", members | std::views::keys)
        .add("additionalProperties", false);
}

JsonObject range() {
    return object_of({{"start", of_type("integer")}, {"end", of_type("integer")}});
}

Members columns_of(const Table& table) {
    Members members;
    for (const Column& column : table.columns)
        members.emplace_back(column.name, (column.nullable ? or_null(cell_of(table, column)) : cell_of(table, column))
                                              .add("description", column.meaning));
    return members;
}

JsonObject row_of(Layer layer, const Table& table) {
    return JsonObject().add("$ref", fmt::format("#/components/schemas/{}.{}", name_of(layer), table.name));
}

JsonObject single_of(const JsonObject& data) {
    return object_of({{"data", data}, {"finalized", of_type("boolean")}});
}

JsonObject page_of(const JsonObject& row) {
    return object_of(
        {{"data", list_of(row)},
         {"finalized", of_type("boolean").add("description", "No reorg can change this page.")},
         {"range", or_null(range()).add("description", "The positions that this page speaks for.")},
         {"gaps", list_of(range()).add("description", "Those of them that are not indexed.")},
         {"narrowed", list_of(range()).add("description", "Those that are indexed for some validators only.")},
         {"next_cursor", or_null(of_type("string")).add("description", "Null on the last page.")},
         {"resume_cursor", or_null(of_type("string"))
                               .add("description",
                                    "To poll for what follows this page. Null if it is descending, or of a table that "
                                    "no loader fills.")}});
}

}  // namespace chainkeep::api::schema
