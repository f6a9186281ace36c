#pragma once

#include <stop_token>

#include "export/holdings.hpp"

/// Exports with one stream or file for each table, and no memory of earlier runs.
namespace chainkeep::exporting {

enum class Format : uint8_t { csv, jsonl, parquet };

struct Request {
    Subject subject;
    Wanted wanted;
};

/// Each throws Incomplete before it writes anything.
void export_to_stdout(const Request& request, Format format, const std::stop_token& stop);
/// As CSV or JSON lines. A file that is there already is never replaced, and must have the same bytes.
void export_to_folder(const std::vector<Request>& requests, Format format, const std::string& folder,
                      const std::stop_token& stop);

/// Throws Incomplete if the range has a gap, and Error if there is nothing of the table at all.
void require_whole(const Request& request, const Holdings& holdings, const RangeSet& elsewhere = {});

}  // namespace chainkeep::exporting
