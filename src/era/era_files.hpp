#pragma once

#include <deque>
#include <mutex>

#include "era/format.hpp"

namespace chainkeep::era {

/// One layer's files, as a source of blocks. A file is checked when it is first read, and only a few are held open, so
/// neither the start nor the memory depends on how much they hold.
class EraFiles : public KeptBlocks {
  public:
    using Report = std::function<void(const std::string& fault)>;

    /// `stored` is what the store has already, and `wanted` what is to be imported. `report` is told of each file that
    /// is cut, or of no use at all.
    EraFiles(std::unique_ptr<Format> format, const std::vector<FileName>& names, const RangeSet& stored, Range wanted,
             Report report);

    /// What the files have of `wanted`, or should have.
    const RangeSet& offered() const { return offered_; }

    Position end_of_part(Position begin) const override { return *edges_.upper_bound(begin); }
    Edges read(Range range, const RecordVisitor& visit) override;

  private:
    struct File {
        FileName name;
        Range range;
        bool is_faulty = false;
        bool is_refused = false;
        std::mutex opening;
        std::weak_ptr<const Contents> contents;
    };

    void look_at(File& file);
    /// Null if it is refused.
    std::shared_ptr<const Contents> open(File& file);
    void skip_unproven_starts(const RangeSet& stored);
    void note_fault(File& file, std::string_view cause) const;

    std::unique_ptr<Format> format_;
    Range wanted_;
    Report report_;
    std::deque<File> files_;
    RangeSet offered_;
    /// Where any file begins or ends.
    std::set<Position> edges_{no_end};

    std::mutex mutex_;
    std::deque<std::shared_ptr<const Contents>> last_opened_;
};

}  // namespace chainkeep::era
