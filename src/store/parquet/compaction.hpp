#pragma once

#include <stop_token>

#include "store/parquet/folder.hpp"
#include "table/table.hpp"

namespace chainkeep {

/// Merges the files of `table` that lie within one of `ranges`, and have at most `largest_input` bytes, into a few.
/// Like the digits of a counter, a file is merged only with newer ones that have grown to its own size, so that a row
/// is rewritten few times however often this runs.
void merge_files(Folder& folder, const Table& table, const std::vector<Range>& ranges, uint64_t largest_input,
                 const std::stop_token& stop);

}  // namespace chainkeep
