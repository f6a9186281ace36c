#include <filesystem>

#include "cli/imports/imports.hpp"
#include "cli/settings/selection.hpp"
#include "cli/verbs/verbs.hpp"
#include "store/clickhouse/archive.hpp"

namespace chainkeep::cli {

int import(const Options& options, const std::stop_token& stop) {
    const std::string& from = options.import_from;
    if (from.empty()) throw UsageError("give era files, a store or beacon-indexer's database with --from");
    check_target(options);
    const bool is_url = from.contains("://");
    if (!is_url) {
        if (const auto files = era::find_files(from); !files.empty()) return import_era_files(options, files, stop);
        if (std::filesystem::is_regular_file(from))
            throw UsageError("--from: {} is no .era1, .ere or .era file; decompress it first if it is in an archive",
                             from);
    }

    Options of_source = options;
    of_source.store = from;
    of_source.consensus_schema = options.from_consensus_schema;
    of_source.execution_schema = options.from_execution_schema;
    const StoreOptions source = of_source.store_options(stop);
    const bool is_clickhouse = is_url && to_lower(from).starts_with("clickhouse");
    if (is_clickhouse && clickhouse::Archive::is_at(source)) return import_beacon_indexer(options, source, stop);
    const Stores stores(source);
    if (stores.consensus->info() || stores.execution->info()) {
        stores.require_upgraded(of_source);
        return import_store(options, stores, stop);
    }
    const std::string_view nor =
        is_clickhouse ? ", and no raw tables of beacon-indexer's, whose database must be named at the URL's end"
                      : ", and no .era1, .ere or .era file";
    throw Error("there is no store at {}{}", stores.consensus->location(), is_url && !is_clickhouse ? "" : nor);
}

}  // namespace chainkeep::cli
