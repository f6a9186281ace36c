#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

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

/// A layer's folder of tables, which changes only by whole deltas.
///
/// Beside it, in `.chainkeep/`, is a twin made of hard links. A delta goes into the twin, the two folders are swapped,
/// and the delta goes into the new twin. A stamp says whether that last step finished, and which commit it was.
class Folder {
  public:
    Folder(const std::string& root, std::string_view layer);

    const std::string& path() const { return live_; }
    const std::string& root() const { return root_; }
    /// For files that are no table. `prepare` creates it.
    const std::string& private_path() const { return private_; }
    /// Throws, leaving nothing behind, unless the file system can do all that a commit needs.
    void check_file_system() const;
    void prepare() const;

    /// Holds the folder still, against other threads and processes.
    class Lock {
      public:
        Lock(Folder& folder, bool exclusive);

        bool has_base(const std::string& table) const { return folder_.index(table).has_base; }
        /// The files of `table` that overlap `range`, in order, or the first or last few.
        std::vector<FileId> files(const std::string& table, Range range, size_t most = no_end,
                                  bool descending = false) const;
        os::File open(const FileId& file) const;

        /// Makes the whole delta visible and durable, or none of it. Its files must be synced. Needs an exclusive lock.
        void publish(const Delta& delta) const;

      private:
        Folder& folder_;
        std::unique_lock<std::mutex> threads_;
        std::optional<os::File> processes_;
    };

  private:
    struct Index {
        bool has_base = false;
        /// Each file's end, by its begin.
        std::map<Position, Position> ends;
    };

    const Index& index(const std::string& table);
    void update_index(const Delta& delta);
    void apply_to_twin(const Delta& delta) const;

    std::string root_;
    std::string live_;
    std::string private_;
    std::string twin_;
    std::string stamp_path_;

    std::mutex mutex_;
    /// The stamp under which `indexes_` were listed.
    std::string stamp_;
    std::map<std::string, Index> indexes_;
    bool twin_checked_ = false;
};

/// Runs `read` on a file, and says in any Unreadable which rows are lost with it.
void reading(const FileId& file, const std::function<void()>& read);

}  // namespace chainkeep
