#pragma once

#include <stop_token>

#include "store/parquet/folder.hpp"

/// Writes the rows of files again into other files. Large row groups are copied as they are, which costs next to
/// nothing; small ones are decoded, and joined into larger ones. Each function throws Unreadable.
namespace chainkeep {

/// Opens the input of that index. Only one is open at a time.
using InputOpener = std::function<os::File(size_t index)>;

/// One file with the rows of `count` inputs, which have `bytes` together.
StagedFile join_files(Folder& folder, const Table& table, size_t count, uint64_t bytes, const InputOpener& open,
                      const std::stop_token& stop);

/// A file for each of `pieces` in which `file` has rows. They are in order, and do not overlap.
std::map<Range, StagedFile> split_file(Folder& folder, const Table& table, const os::File& file,
                                       const std::vector<Range>& pieces);

}  // namespace chainkeep
