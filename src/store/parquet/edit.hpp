#pragma once

#include "store/parquet/folder.hpp"
#include "table/rows.hpp"

namespace chainkeep {

/// Gathers changes to a folder, under its lock, and publishes them as one.
class Edit {
  public:
    explicit Edit(Folder& folder) : folder_(folder), lock_(folder) {}

    Folder& folder() const { return folder_; }
    const Folder::Lock& lock() const { return lock_; }

    void add(FileId file, StagedFile content, Generation generation);
    void write(const Rows& rows, Range name, Generation generation = Generation::final);
    void remove(FileId file) { delta_.removed.insert(std::move(file)); }
    void promote(FileId file, Generation generation) { delta_.promoted.emplace(std::move(file), generation); }

    void publish();

  private:
    Folder& folder_;
    Delta delta_;
    Folder::Lock lock_;
};

}  // namespace chainkeep
