#pragma once

#include "store/parquet/file_names.hpp"

/// One copy of a table's folder. All copies hold hard links to the same files.
namespace chainkeep {

struct TableListing {
    explicit TableListing(const std::string& folder);

    /// The inode of each of our files, by name.
    std::map<std::string, uint64_t> ours;
    std::vector<std::string> users;
};

/// Marks a folder as holding only what we put there, by giving it a time that any change of its entries overwrites.
/// That spares a commit from listing every table to look for users' files.
void seal(const std::string& folder);
bool is_sealed(const std::string& folder);

/// Moves the users' entries of `hidden` to `visible`, and lists what is left.
TableListing give_back_users_files(const std::string& hidden, const std::string& visible);

/// Gives `copy` each file of `original` that it lacks, or has another version of. No name is ever missing meanwhile.
void link_missing(const std::string& original, const TableListing& wanted, const std::string& copy,
                  const TableListing& present, const std::string& spare);

/// Removes a copy of the table's folder at `live`, but for the users' files in it, which go there.
void remove_copy(const std::string& copy, const std::string& live);

}  // namespace chainkeep
