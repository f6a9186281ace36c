#pragma once

#include "api/status/store_status.hpp"
#include "codec/json_writer.hpp"

namespace chainkeep::api {

/// The range sets of a report, under their names in JSON.
std::vector<std::pair<std::string_view, RangeSet>> named_sets(const LoaderReport& report);

/// `store_flags` end the command.
JsonObject finding_json(const Finding& finding, std::string_view store_flags);
JsonObject layer_json(const LayerStatus& layer, std::string_view store_flags);
JsonObject verdict_json(const Verdict& verdict);

/// The shapes of those two, as JSON Schema.
JsonObject layer_schema();
JsonObject verdict_schema();

}  // namespace chainkeep::api
