#pragma once

#include "api/query/paging.hpp"
#include "api/status/store_flags.hpp"

namespace chainkeep::api {

struct Parameter {
    std::string name;
    std::string meaning;
};

enum class Reply : uint8_t { json, any_format, events };

/// One route of the API. The dispatch and the OpenAPI document both derive from this.
struct Route {
    /// With `{name}` for each parameter of the path.
    std::string path;
    std::string summary;
    /// Those of the path and of the query. No others are accepted, but for filters.
    std::vector<Parameter> parameters;
    /// The JSON Schema of a 200.
    JsonObject schema;
    std::function<Response(const Arguments&)> answer;
    Reply reply = Reply::json;
    bool takes_filters = false;
};
using Routes = std::vector<Route>;
/// In the order of `layers`.
using Readers = std::array<LayerReader*, 2>;

Routes execution_routes(LayerReader& layer, LayerReader& consensus);
Routes slot_routes(LayerReader& layer);
Routes validator_routes(LayerReader& layer);
/// Those about the store as a whole.
Routes store_routes(Readers readers, const StoreFlags& flags);
/// The pages and the stream of any table.
Routes table_routes(Readers readers);
/// The same two as they are for one table. They only describe it, and have no `answer`.
Routes routes_of_table(Layer layer, const Table& table);

/// `own`, and those that every list takes.
std::vector<Parameter> with_paging(std::vector<Parameter> own);

/// A reply about one slot or block.
Response single(const Reading& reading, Position position, const JsonObject& data);
/// The slot or block that a number, a hash or `latest` names. Throws unless it is indexed.
Position position_named(const Reading& reading, std::string_view id);
/// That no row was found for `what`, in the ranges that were looked through.
Refusal not_found(std::string_view what, const RangeSet& indexed);

}  // namespace chainkeep::api
