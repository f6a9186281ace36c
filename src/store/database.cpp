#include "store/database.hpp"

namespace chainkeep {

bool is_plain_name(std::string_view name) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return name.find_first_not_of(allowed) == std::string_view::npos;
}

std::string schema_name(const StoreOptions& options, Layer layer) {
    const bool consensus = layer == Layer::consensus;
    const std::string& own = consensus ? options.consensus_schema : options.execution_schema;
    const std::string& other = consensus ? options.execution_schema : options.consensus_schema;
    const bool other_is_default = other.empty() || other == name_of(consensus ? Layer::execution : Layer::consensus);
    std::string name = !own.empty()       ? own
                       : other_is_default ? std::string(name_of(layer))
                                          : fmt::format("{}_{}", other, name_of(layer));

    // PostgreSQL cuts names at 63 bytes, and ClickHouse's get a suffix.
    constexpr size_t longest = 58;
    if (name.size() > longest || !is_plain_name(name)) {
        throw UsageError("the name of a schema or database may have only letters, digits and _, and at most {} of them",
                         longest);
    }
    if (name == other) throw UsageError("the two layers need a schema each, as both have tables such as blocks");
    return name;
}

bool exists_as_ours(const std::map<std::string, std::string>& comments, const std::string& table,
                    std::string_view place) {
    const auto found = comments.find(table);
    if (found == comments.end() || found->second.starts_with(ownership_mark)) return found != comments.end();
    throw Error(
        "{} has a table {} that chainkeep did not create, and will not alter; choose another with --consensus-schema "
        "or --execution-schema, or, if it is beacon-indexer's, rename it and run chainkeep import",
        place, table);
}

void DatabaseRetry::pause(Retry& tries, const Retryable& error) {
    try {
        tries.after_failure(error.what());
    } catch (const GaveUp&) {
        throw Error("{}", error.what());
    }
}

}  // namespace chainkeep
