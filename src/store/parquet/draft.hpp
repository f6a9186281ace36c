#pragma once

#include "store/parquet/folder.hpp"
#include "store/store.hpp"

namespace chainkeep {

/// A draft that writes a file for each table. `cutting` lets one commit of the process at a time cut files.
std::unique_ptr<Draft> parquet_draft(Folder& folder, StoreReader& stored, std::mutex& cutting);

}  // namespace chainkeep
