#pragma once

#include "store/parquet/file_list.hpp"
#include "store/store.hpp"

namespace chainkeep {

/// A merged file is final once it has this many bytes, or has been made of this many files.
inline constexpr uint64_t final_file_bytes = 256 << 20;
inline constexpr size_t most_files_merged = 250;

/// Neighbouring files that become one. A single file stays as it is, and only changes its generation.
struct Merge {
    std::vector<Range> inputs;
    uint64_t bytes = 0;
    Generation generation{};
};

/// Decides which of a table's files to merge, so that a row of a backfill is written at most twice, and one from the
/// head three times. `files` are in order, and coverage has no gap between them.
std::vector<Merge> plan_merges(const std::vector<ListedFile>& files, const std::function<uint64_t(Range)>& size_of,
                               Packing why);

}  // namespace chainkeep
