#pragma once

#include "store/bookkeeping.hpp"
#include "store/parquet/edit.hpp"

/// The state tables as files. The two that grow with the chain are cut into pages, so that a commit rewrites little of
/// them. The logs get a new file for each commit, named by its ids.
namespace chainkeep {

void visit_span_pages(Folder& folder, std::string_view loader, uint64_t chunk_size, Range range,
                      const SpanVisitor& visit);

/// Adds to `edit` what a commit changes in these tables.
void record(const Bookkeeping& books, uint64_t chunk_size, Edit& edit);

/// Format 1 named a log's last file by all the ids that it was to hold. This names it by those that it does.
void name_logs_by_their_ids(Edit& edit);

}  // namespace chainkeep
