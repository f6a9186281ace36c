#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "store/parquet/twin.hpp"
#include "table/table.hpp"

namespace chainkeep {

/// A layer's folder of tables, which changes only by whole deltas.
///
/// Beside it, in `.chainkeep/`, is its twin. A stamp says whether the last commit finished, and which commit it was.
class Folder {
  public:
    Folder(const std::string& root, Layer layer);

    Layer layer() const { return layer_; }
    const std::string& path() const { return live_; }
    const std::string& root() const { return root_; }
    /// For files that are no table. `prepare` creates it.
    const std::string& private_path() const { return private_; }
    /// Throws, leaving nothing behind, unless the file system can do all that a commit needs.
    void check_file_system(const Tables& tables);
    /// It comes before any delta, and tells which folders are tables.
    void prepare(const Tables& tables);
    /// Makes each commit of a worker of format 1 fail before its swap.
    void lock_out_format_1() const;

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
        /// Finishes a commit that was cut short, which may have left a user's folder in the twin, and frees the room of
        /// files that were replaced long ago. Needs an exclusive lock.
        void tidy() const;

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

    Layer layer_;
    std::string root_;
    std::string live_;
    std::string private_;
    std::string stamp_path_;

    std::mutex mutex_;
    /// The stamp under which `indexes_` were listed.
    std::string stamp_;
    std::map<std::string, Index> indexes_;
    Twin twin_;
};

/// Runs `read` on a file, and says in any Unreadable which rows are lost with it.
void reading(const FileId& file, const std::function<void()>& read);

}  // namespace chainkeep
