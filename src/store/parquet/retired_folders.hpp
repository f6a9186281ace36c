#pragma once

#include "store/parquet/file_list.hpp"

namespace chainkeep {

/// Copies of tables' folders that readers may still be listing.
///
/// A listing takes several system calls. If files are merged between two of them, it can miss both the old names and
/// the new one, and nothing tells the reader. So no name is removed from a folder that has lately been live. The folder
/// rests here instead, as `<table>.<version>.<microseconds>`, and one that has rested long enough takes its place.
class RetiredFolders {
  public:
    /// `spare` is a free name on the same file system.
    RetiredFolders(std::string path, std::string live, std::string spare, FileLists& lists)
        : path_(std::move(path)), live_(std::move(live)), spare_(std::move(spare)), lists_(lists) {}

    /// Retires the copy of `table` at `folder`, which has `version` if that is known, and puts there one that holds the
    /// live files.
    void replace(const std::string& table, const std::string& folder, std::optional<Version> version);
    /// Frees the room of these files, which the live table no longer has. The copies keep only their names.
    void hollow_out(const std::string& table, const std::vector<std::string>& names);
    /// The same for all such files, which it finds by listing the copies.
    void hollow_out_all();

    /// How many rested copies a large table lacks for a commit that removes files. It needs no lock.
    size_t lacking(const std::string& table) const;
    /// Takes in a synced copy that no reader has seen. It has at least the files of `version`, but for those that have
    /// changed since.
    void adopt(const std::string& table, const std::string& copy, std::optional<Version> version);

    /// Removes up to `most` copies that have long been unused. A large table keeps a few, as a new one is costly.
    void remove_unused(size_t most);
    /// Brings one of those up to date, which frees the old files that only it still holds.
    void renew_one();

  private:
    struct Copy {
        std::string path;
        std::string table;
        /// Nothing if it has been changed since it was sealed.
        std::optional<Version> version() const;
        Version named_version{};
        double seconds_retired = 0;
    };

    /// The one that was retired last comes first.
    std::vector<Copy> copies() const;
    /// Those that have long been unused, and that their table keeps or does not.
    enum class Unused : uint8_t { kept, surplus };
    std::vector<Copy> unused(Unused which) const;
    std::string new_path(const std::string& table, std::optional<Version> version, double seconds_ago = 0) const;
    void hollow_out(const Copy& copy, const std::vector<std::string>& names) const;
    void bring_up_to_date(const std::string& table, const std::string& copy, std::optional<Version> version);

    std::string path_;
    std::string live_;
    std::string spare_;
    FileLists& lists_;
};

}  // namespace chainkeep
