#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "store/linux.hpp"

namespace chainkeep {

/// A file of a table, which is named by the range that it holds.
struct FileId {
    std::string table;
    /// Empty for the base file, which every table has: it gives the schema, and all rows of a table without positions.
    Range range;

    auto operator<=>(const FileId&) const = default;
};

/// The files that one commit adds and removes.
struct Delta {
    std::map<FileId, os::File> added;
    std::set<FileId> removed;
};

std::string file_name(Range range);
/// Nothing for a name that chainkeep gives to no file.
std::optional<Range> range_of_file(std::string_view name);

}  // namespace chainkeep
