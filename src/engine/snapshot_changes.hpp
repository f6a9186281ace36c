#pragma once

#include "engine/filters.hpp"
#include "engine/run/backfill.hpp"

namespace chainkeep {

/// Plans and derives `validator_changes` from the stored snapshots. A snapshot's changes are due again when another has
/// been stored between it and the one that it was compared with, or either has more validators.
class SnapshotChanges {
  public:
    SnapshotChanges(Store& store, const consensus::ChainSpec& spec, Filters& filters, Redo redo);

    /// Where the snapshots begin.
    std::optional<Position> start() const { return start_; }
    const RangeSet& due() const { return due_; }
    Work work(uint64_t piece_size) const;

  private:
    /// Empty where there is nothing to compare.
    std::string digest_at(Position slot) const;
    void note_done(const Span& span);
    void write(const Job& job, const std::stop_token& stop) const;

    Store& store_;
    const consensus::ChainSpec& spec_;
    Filters& filters_;
    const LoaderInfo& info_;
    /// Each with its filter.
    std::map<Position, std::string> snapshots_;
    std::optional<Position> start_;
    RangeSet due_;
};

}  // namespace chainkeep
