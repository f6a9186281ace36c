#pragma once

#include "store/parquet/folder.hpp"
#include "store/parquet/merge_plan.hpp"

namespace chainkeep {

/// Merges the small files of one loader's tables, and those of the layer's logs. The files are copied without the
/// store's lock, and no row changes.
///
/// Each published merge fails the scans that are under way, so that is rare. A backfill does not wait for it to copy
/// the files that are due, as it would else have to do so at its end, with nothing else to keep the cores busy.
class Merger {
  public:
    /// A table is crowded once `merge_at` of its files wait to be merged.
    Merger(Folder& folder, StoreReader& stored, uint64_t merge_at)
        : folder_(folder), stored_(stored), merge_at_(merge_at) {}

    void pack(const LoaderInfo& loader, Range range, Packing why, const std::stop_token& stop);

  private:
    /// A merged file that no reader sees yet.
    struct Copied {
        FileId id;
        Merge plan;
        /// Links that keep the inputs as they were.
        std::deque<StagedFile> inputs;
        /// Nothing for a single file, which stays.
        std::optional<StagedFile> output;
    };

    Tables with_fresh_files(Tables tables, Range range, uint64_t least) const;
    bool take_turn(std::string_view loader, Packing why, const std::stop_token& stop);
    void copy_all(const Table& table, const RangeSet& covered, Packing why, const std::stop_token& stop);
    void copy(const Table& table, const Merge& plan, const std::stop_token& stop);
    void publish_some();
    bool is_unchanged(const Copied& copied) const;

    Folder& folder_;
    StoreReader& stored_;
    uint64_t merge_at_;

    std::mutex mutex_;
    /// It is locked for as long as we have copies, so that another process makes none of the same files.
    std::optional<os::File> turn_;
    std::deque<Copied> copied_;
    std::map<FileId, uint64_t> sizes_;
};

}  // namespace chainkeep
