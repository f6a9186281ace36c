#pragma once

#include <set>

#include "store/parquet/file_names.hpp"

/// One copy of a table's folder. All copies hold hard links to the same files.
namespace chainkeep {

struct TableListing {
    explicit TableListing(const std::string& folder);

    /// The inode of each of our files, by name.
    std::map<std::string, uint64_t> ours;
    std::vector<std::string> users;
};

/// A random number that stands for one state of a table's files.
enum class Version : uint32_t {};

Version new_version();

/// Marks a folder as holding exactly the files of `version`, which spares everyone from listing it. The mark is made of
/// the folder's time and its inode, so any change of its entries undoes it, and a copy of the store does not have it.
/// The entries must be synced first.
void seal(const std::string& folder, Version version);
/// The version that a folder was sealed with. If it has changed since, this is one that nobody knows.
std::optional<Version> version_of(const std::string& folder);

/// The names in which a copy may differ from the live folder. Nothing if that is not known.
using Backlog = std::optional<std::set<std::string>>;

/// Moves the users' entries of `hidden` to `visible`, and lists what is left.
TableListing give_back_users_files(const std::string& hidden, const std::string& visible);

/// Gives `existing` the name `path` too, in one step if that is taken. `spare` is a free name to use on the way.
void link_over(const std::string& existing, const std::string& path, const std::string& spare);

/// Gives `copy` each file of `original` that it lacks, or has another version of. No name is ever missing meanwhile.
void link_missing(const std::string& original, const TableListing& wanted, const std::string& copy,
                  const TableListing& present, const std::string& spare);

/// Makes a copy that nobody is listing hold our files of `original`, and no others.
void catch_up(const std::string& original, const std::string& copy, const Backlog& backlog);

/// Removes a copy of the table's folder at `live`, but for the users' files in it, which go there.
void remove_copy(const std::string& copy, const std::string& live);

}  // namespace chainkeep
