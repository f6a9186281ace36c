#pragma once

#include "store/parquet/file_index.hpp"
#include "store/parquet/folder.hpp"

namespace chainkeep {

/// Visits the rows that `search` finds, until `visit` throws.
void search_files(Folder& folder, FileIndex& index, const Table& table, Search search, const RowVisitor& visit);

/// Visits each file of a table without ranges: its base file, and any pages.
void visit_whole(Folder& folder, const Table& table, const std::function<void(const os::File&)>& visit);

}  // namespace chainkeep
