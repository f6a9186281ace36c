#pragma once

#include <deque>
#include <functional>

#include "store/parquet/twin.hpp"
#include "table/table.hpp"

namespace chainkeep {

/// A layer's folder of tables, which changes only by whole deltas. Its twin and its other working files are beside it,
/// in `.chainkeep/`. Only writers take a lock.
class Folder {
  public:
    Folder(const std::string& root, Layer layer);

    Layer layer() const { return layer_; }
    const std::string& path() const { return live_; }
    const std::string& root() const { return root_; }
    std::string path_of(const FileId& file) const;
    /// For files that are no table. `prepare` creates it.
    const std::string& private_path() const { return private_; }

    FileList& list_of(const std::string& table) { return lists_.of(table); }
    /// Nothing if the table has no such file.
    std::optional<os::File> open(const FileId& file) const { return os::File::open_if_exists(path_of(file)); }
    /// Visits the files of `table` that overlap `range`, a few open at a time. Files may be merged meanwhile, so each
    /// comes with the part of `range` that no earlier one had. An Unreadable says which rows are lost with its file.
    void visit_files(const std::string& table, Range range, Order order,
                     const std::function<void(const OpenFile&, Range left)>& visit);

    /// Throws, leaving nothing behind, unless the file system can do all that a commit needs.
    void check_file_system(const Tables& tables);
    /// It comes before any delta, and tells which folders are tables.
    void prepare(const Tables& tables);
    void announce_table(const std::string& name) const { twin_.announce_table(name); }
    StagedFile stage() { return staging_.new_name(); }

    /// Links the spare copies that a commit will need to remove files of `table`, so that it does not hold the lock for
    /// that.
    void link_spare_copies(const std::string& table);

    /// Keeps other writers out, of this process and of others.
    class Lock {
      public:
        explicit Lock(Folder& folder);

        /// Makes the whole delta visible and durable, or none of it. Its files must be synced.
        void publish(const Delta& delta) const;
        /// Finishes a commit that was cut short, which may have left a user's folder in the twin, and frees the room of
        /// files that nobody needs.
        void tidy() const;
        /// Before a prune's delta: has the next `tidy` call `free_room`, should this process not get that far.
        void promise_room() const;
        /// Frees the room of every file that only retired folders still have, however small it is.
        void free_room() const;
        /// Makes each commit of a worker of format 1 fail before its swap.
        void lock_out_format_1() const;

      private:
        Folder& folder_;
        std::unique_lock<std::mutex> threads_;
        os::File processes_;
    };

  private:
    /// The first few, as they all were at one moment.
    std::deque<OpenFile> open_some(const std::string& table, Range range, Order order);

    Layer layer_;
    std::string root_;
    std::string live_;
    std::string private_;
    FileLists lists_;
    Staging staging_;
    std::once_flag prepared_;
    std::mutex mutex_;
    Twin twin_;
};

/// Runs `read` on a file, and says in any Unreadable which rows are lost with it.
void reading(const FileId& file, const std::function<void()>& read);

}  // namespace chainkeep
