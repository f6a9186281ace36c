#pragma once

#include "store/parquet/retired_folders.hpp"
#include "store/parquet/user_files.hpp"

namespace chainkeep {

/// A second copy of a layer's folder, made of hard links. A delta goes into the twin, the two folders are swapped, and
/// the delta goes into the new twin. Whatever a user has put in the layer's folder, or set on it, goes along.
class Twin {
  public:
    /// `working` is the layer's folder of working files.
    Twin(const std::string& live, const std::string& working, FileLists& lists);

    /// A folder of any other name is a user's.
    void add_table(const std::string& name) { table_names_.insert(name); }
    /// Tells the other processes, before it is created, of a table that they may not know.
    void announce_table(const std::string& name) const;
    /// Throws if a folder that has to be swapped is a symbolic link or a mount point.
    void check_folders() const;

    /// False after a commit that was cut short, in a copy of the store, and where a user has changed a folder.
    bool is_level();
    RetiredFolders& retired() { return retired_; }

    /// Makes the whole delta visible and durable, or none of it. `parent` is the folder that holds the live one.
    void publish(const Delta& delta, const os::File& parent);

  private:
    struct TableChange;
    using Changes = std::map<std::string, TableChange>;

    /// One for each table of the layer, whether or not `delta` touches it.
    Changes changes_of(const Delta& delta) const;
    /// The entries of the live folder that are no table, once it has got back any that were left in the twin.
    std::vector<std::string> gather_users_entries(const Changes& tables) const;
    /// Makes the twin's copy of `table` hold our files of the live one, by listing both.
    void level(const std::string& table);
    void before_swap(const std::string& table, TableChange& change, const Delta& delta);
    void after_swap(const std::string& table, TableChange& change);
    void sync_and_seal(const Changes& changes) const;
    void add_files(const std::string& table, const TableChange& change) const;

    std::string live_;
    std::string path_;
    std::string spare_;
    /// It has an empty folder for each table that was announced.
    std::string announced_;
    FileLists& lists_;
    RetiredFolders retired_;
    std::set<std::string> table_names_;
};

/// A free name in a layer's working folder, for a file on its way to replace another.
std::string spare_name_in(const std::string& working);

}  // namespace chainkeep
