#pragma once

#include "base/range.hpp"
#include "store/linux.hpp"

namespace chainkeep {

/// A file of a table, which is named by the range that it holds.
struct FileId {
    std::string table;
    /// Empty for the base file, which every table has: it gives the schema, and all rows of a table without positions.
    Range range;

    auto operator<=>(const FileId&) const = default;
};

/// How often a file's rows may still be written again to merge it with its neighbours.
enum class Generation : uint8_t {
    /// A commit wrote it.
    fresh,
    /// It was merged from files that came at the head, and is merged once more.
    gathered,
    final,
};

struct OpenFile {
    FileId id;
    os::File file;
};

std::string file_name(Range range);
/// Nothing for a name that chainkeep gives to no file.
std::optional<Range> range_of_file(std::string_view name);

}  // namespace chainkeep
