#pragma once

#include "api/query/paging.hpp"

namespace chainkeep::api {

struct Parameter {
    std::string_view name;
    std::string meaning;
};

/// One route of the API. The dispatch and the OpenAPI document both derive from this.
struct Route {
    /// With `{name}` for each parameter of the path.
    std::string path;
    std::string summary;
    /// Those of the path and of the query. No others are accepted.
    std::vector<Parameter> parameters;
    /// The JSON Schema of a 200.
    JsonObject schema;
    std::function<Response(const Arguments&)> answer;
    bool offers_arrow = false;
};
using Routes = std::vector<Route>;

Routes execution_routes(LayerReader& layer);
Routes slot_routes(LayerReader& layer);
Routes validator_routes(LayerReader& layer);
/// Those about the store as a whole.
Routes store_routes(LayerReader& consensus, LayerReader& execution);

/// `own`, and those that every list takes.
std::vector<Parameter> with_paging(std::vector<Parameter> own);

/// A reply about one slot or block.
Response single(const Reading& reading, Position position, const JsonObject& data);
/// The slot or block that a number, a hash or `latest` names. Throws unless it is indexed.
Position position_named(const Reading& reading, std::string_view id);
/// That no row was found for `what`, in the ranges that were looked through.
Refusal not_found(std::string_view what, const RangeSet& indexed);

}  // namespace chainkeep::api
