#pragma once

#include "store/parquet/table_folder.hpp"

namespace chainkeep {

/// Copies of tables' folders that readers may still be listing.
///
/// A listing takes several system calls. If files are merged between two of them, it can miss both the old names and
/// the new one, and nothing tells the reader. So no name is removed from a folder that has lately been live. The folder
/// rests here instead, as `<table>.<microseconds>`, and one that has rested long enough takes its place.
class RetiredFolders {
  public:
    /// The names in which a copy may differ from the live folder. Nothing if that is not known.
    using Backlog = std::optional<std::set<std::string>>;

    /// `spare` is a free name on the same file system.
    RetiredFolders(std::string path, std::string live, std::string spare)
        : path_(std::move(path)), live_(std::move(live)), spare_(std::move(spare)) {}

    /// Retires the copy of `table` at `folder`, which lags by `backlog`, and puts an up-to-date one there.
    void replace(const std::string& table, const std::string& folder, Backlog backlog);

    /// These names of the live `table` have changed.
    void note(const std::string& table, const std::set<std::string>& names);
    /// Someone else has changed the live tables.
    void forget_backlogs() { backlogs_.clear(); }

    /// Removes up to `most` copies that have long been unused, which frees the old files that only they still hold.
    void remove_unused(size_t most);

  private:
    struct Copy {
        std::string path;
        std::string table;
        double seconds_retired = 0;
    };

    /// Each table's copies are in the order of their retirement.
    std::vector<Copy> copies() const;
    std::string new_path(const std::string& table) const;
    void catch_up(const std::string& table, const std::string& copy);

    std::string path_;
    std::string live_;
    std::string spare_;
    /// By table, and then by the copy's inode. With these, using a copy again costs only what has changed.
    std::map<std::string, std::map<uint64_t, std::set<std::string>>> backlogs_;
};

}  // namespace chainkeep
