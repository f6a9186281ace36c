#pragma once

#include <stop_token>

#include "export/holdings.hpp"

namespace chainkeep::exporting {

/// The rows that were read are not all of one moment, and must be dropped.
struct Changed : Error {
    using Error::Error;
};

/// Runs `attempt` until it throws no Changed, a few times at most. `can_retry` may forbid another try.
void until_unchanged(const std::function<void()>& attempt, const std::function<bool()>& can_retry = nullptr);

/// Reads rows that the store had all at once, or throws Changed. A reorg or a repair of what is still to be read does
/// no harm: the moment then moves on to after it.
class Reading {
  public:
    /// `ranges` must be stored.
    Reading(const Subject& subject, const Holdings& holdings, RangeSet ranges, std::stop_token stop)
        : subject_(subject),
          holdings_(holdings),
          stop_(std::move(stop)),
          last_change_(holdings.last_change),
          unread_(std::move(ranges)) {}

    /// Visits in key order the rows of those ranges that are before `end`, from where the last call left off.
    void visit_until(Position end, const RowVisitor& visit);
    /// Throws unless all that was visited still holds. It is needed only after a visitor has thrown, or time has
    /// passed.
    void check();

  private:
    const Subject& subject_;
    const Holdings& holdings_;
    std::stop_token stop_;
    uint64_t last_change_;
    RangeSet read_;
    /// What has been read since the last check.
    Range window_;
    RangeSet unread_;
};

/// Visits all rows of a table that has no positions. Throws Changed.
void visit_whole_table(const Subject& subject, const RowVisitor& visit);

/// Gathers the wanted columns of rows, and passes them on in batches of about `batch_bytes`.
class Batcher {
  public:
    Batcher(const Table& output, Batch::Sink sink, std::stop_token stop, size_t batch_bytes = Rows::full_bytes)
        : rows_(output), sink_(std::move(sink)), stop_(std::move(stop)), batch_bytes_(batch_bytes) {}

    void add(const StoredRow& row);
    void flush();
    uint64_t count() const { return count_; }

  private:
    Rows rows_;
    Batch::Sink sink_;
    std::stop_token stop_;
    size_t batch_bytes_;
    uint64_t count_ = 0;
};

}  // namespace chainkeep::exporting
