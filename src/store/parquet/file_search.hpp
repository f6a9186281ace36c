#pragma once

#include "store/parquet/file_index.hpp"
#include "store/parquet/folder.hpp"

namespace chainkeep {

/// Visits the rows that `search` finds, until `visit` throws. It holds the folder only while it opens a few files, so
/// the rows are of one moment only where no commit replaces them meanwhile.
void search_files(Folder& folder, FileIndex& index, const Table& table, Search search, const RowVisitor& visit);

}  // namespace chainkeep
