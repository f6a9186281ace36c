#pragma once

#include "catalogue/network.hpp"
#include "cli/stores.hpp"
#include "engine/import/import.hpp"
#include "era/file_name.hpp"

/// The three kinds of source that `import` has. Each gives the exit code.
namespace chainkeep::cli {

int import_era_files(const Options& options, const std::vector<era::FileName>& files, const std::stop_token& stop);
int import_store(const Options& options, const Stores& source, const std::stop_token& stop);
int import_beacon_indexer(const Options& options, const StoreOptions& source, const std::stop_token& stop);

/// Throws unless the layer is new, or is of the source's network.
void check_source_network(StoreReader& store, const Network& source);

/// Prints a line for each loader. True if the store has all that was offered.
bool print_imported(const std::vector<Imported>& results);

}  // namespace chainkeep::cli
