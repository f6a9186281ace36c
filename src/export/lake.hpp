#pragma once

#include "export/destination.hpp"
#include "export/plain.hpp"

/// A lake has a folder of Parquet files for each table, with only finalized rows, and a manifest that lists them.
namespace chainkeep::exporting {

struct Lake {
    Destination& destination;
    /// About how large a file grows.
    uint64_t file_bytes = 0;
};

/// Adds what the lake lacks. Throws Incomplete before it writes anything.
void fill_lake(const Lake& lake, const std::vector<Request>& requests, const std::stop_token& stop);

/// Goes on doing so until it is stopped. A table waits at a gap, of which `tell` hears. Throws Incomplete for one that
/// no writer will fill.
void follow_into_lake(const Lake& lake, const std::vector<Request>& requests,
                      const std::function<void(const Gap&)>& tell, const std::stop_token& stop);

}  // namespace chainkeep::exporting
