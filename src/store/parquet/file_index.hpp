#pragma once

#include <map>
#include <mutex>

#include "store/parquet/folder.hpp"
#include "store/parquet/reader.hpp"
#include "store/search.hpp"

namespace chainkeep {

/// Tells which row groups of a file may have the rows of a search, by their statistics and Bloom filters. Files never
/// change, so it keeps what it has read of them.
class FileIndex {
  public:
    struct Candidates {
        std::shared_ptr<parquet::FileMetaData> metadata;
        std::vector<int> groups;
    };
    Candidates candidates(const FileId& id, const os::File& file, const Table& table, const Search& search);
    /// Now and then drops the files that the folder no longer has, which at the head is nearly all.
    void forget_removed(Folder& folder);

  private:
    struct Entry;
    std::shared_ptr<Entry> entry_of(const FileId& id, const os::File& file);
    void drop(const FileId& id);
    void account_for(Entry& entry, size_t bytes);

    std::mutex mutex_;
    std::map<FileId, std::shared_ptr<Entry>> entries_;
    size_t kept_by_last_sweep_ = 0;
    size_t bytes_ = 0;
};

}  // namespace chainkeep
