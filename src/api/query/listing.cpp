#include "api/query/listing.hpp"

#include <fmt/ranges.h>

#include "api/query/filters.hpp"
#include "codec/hash.hpp"
#include "codec/hex.hpp"

namespace chainkeep::api {

std::string Listing::digest() const {
    std::set<std::string> parts;
    // Both layers have tables such as `blocks`.
    if (loader != nullptr) parts.emplace(name_of(loader->layer));
    for (const Match& match : matches) {
        for (const std::string& value : match.values)
            parts.insert(fmt::format("{}={}", fmt::join(match.columns, "|"), value));
    }
    return to_hex(sha256(as_bytes(fmt::to_string(fmt::join(parts, "&"))))).substr(2, 12);
}

Listing listing_of(const Reading& reading, const Arguments& arguments) {
    const std::string name = to_lower(arguments.at("table"));
    for (const Loader* loader : reading.catalogue.loaders()) {
        for (const Table* table : loader->info().tables()) {
            if (table->name == name) return {*table, &loader->info(), matches_of(*table, arguments)};
        }
    }
    for (const Table* table : documented_tables(reading.store.layer())) {
        if (table->name == name) return {*table, nullptr, matches_of(*table, arguments)};
    }
    throw Refusal(404, "no_such_table", "there is no table {}.{}", name_of(reading.store.layer()), excerpt(name));
}

RangeSet indexed_for(const Reading& reading, const Listing& listing) {
    const LoaderInfo& loader = *listing.loader;
    RangeSet indexed = loader.is_raw(&listing.table)
                           ? reading.coverage.where(loader.name, [](const Run& run) { return run.scope.raw; })
                           : reading.catalogue.find(loader.name)->derived(listing.table, reading.coverage);
    if (listing.validator) indexed.remove(reading.narrowed(loader, listing.validator));
    return indexed;
}

}  // namespace chainkeep::api
