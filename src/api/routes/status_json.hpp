#pragma once

#include "codec/json_writer.hpp"
#include "engine/repair/findings.hpp"

namespace chainkeep::api {

struct LoaderStatus {
    LoaderReport report;
    std::vector<Finding> findings;
};

/// Each loader that has run on the store.
std::vector<LoaderStatus> status_of(StoreReader& store, const Catalogue& catalogue, const Bounds& bounds = {});

/// The range sets of a report, under the names that text and JSON both use.
std::vector<std::pair<std::string_view, RangeSet>> named_sets(const LoaderReport& report);

/// `store_flags` end the command.
JsonObject finding_json(const Finding& finding, std::string_view store_flags);
JsonObject layer_json(StoreReader& store, const std::vector<LoaderStatus>& loaders, std::string_view store_flags);

}  // namespace chainkeep::api
