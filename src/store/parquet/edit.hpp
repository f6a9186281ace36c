#pragma once

#include "store/parquet/folder.hpp"
#include "store/parquet/writer.hpp"

namespace chainkeep {

/// Gathers changes to a folder, under its exclusive lock, and publishes them as one.
class Edit {
  public:
    explicit Edit(Folder& folder) : folder_(folder), lock_(folder, /*exclusive=*/true) {}

    const Folder::Lock& lock() const { return lock_; }

    /// Takes out the rows whose position is in `range`. A file's other rows are written again, a chunk to a file, so
    /// that going on to replace those costs no more rewriting.
    void clear(const Table& table, Range range, uint64_t chunk_size);
    void add(FileId file, os::File content);
    void write(const Rows& rows, Range name);
    void remove(FileId file) { delta_.removed.insert(std::move(file)); }

    void publish();

  private:
    Folder& folder_;
    Folder::Lock lock_;
    Delta delta_;
};

}  // namespace chainkeep
