#pragma once

#include "store/commit.hpp"
#include "store/parquet/edit.hpp"

namespace chainkeep {

/// Takes a range's rows out of tables. A file that also has other rows is cut, and those are written again.
class Removal {
  public:
    /// What is left of a file within the step's `part_of` gets a file for each chunk, so that going on to replace those
    /// costs no more rewriting.
    Removal(Folder& folder, const Replace& step, uint64_t chunk_size);
    /// What a floor leaves of a large file gets several files, so that each later rise rewrites only one of those.
    Removal(Folder& folder, const Clear& step, uint64_t chunk_size);

    bool cuts_a_file() const;
    /// Does the slow part, which needs no lock.
    void cut_files();
    /// Links the large files that go, so that their room is freed when this object ends, and not under the lock.
    void hold_large_files();
    void apply(Edit& edit);

  private:
    struct Cut {
        os::File::Identity of;
        std::map<Range, StagedFile> pieces;
    };

    std::vector<ListedFile> files_of(const Table& table) const;
    bool is_cut(const ListedFile& file) const { return !range_.contains(file.range); }
    std::vector<Range> pieces_of(Range file, uint64_t bytes) const;
    /// Null if nothing is left of the file. An earlier cut counts unless another commit has replaced the file since.
    Cut* cut(const Table& table, const ListedFile& listed);

    Folder& folder_;
    Tables tables_;
    Range range_;
    Range part_of_;
    bool raises_floor_ = false;
    uint64_t chunk_size_;
    std::map<FileId, Cut> cuts_;
    std::deque<StagedFile> held_;
};

}  // namespace chainkeep
