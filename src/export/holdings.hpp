#pragma once

#include "export/subject.hpp"

namespace chainkeep::exporting {

/// The range that the user asked for. An end that was given as a time has that too.
struct Wanted {
    std::optional<Position> start;
    std::optional<Position> end;
    std::optional<Timestamp> since;
    std::optional<Timestamp> until;

    bool is_explicit() const { return start || end || since || until; }
};

/// Positions that are wanted, and whose rows are not in the store.
struct Gap {
    enum class Why : uint8_t {
        /// It lies among what the loader has, or has failed.
        missing,
        /// It lies before or after all of that.
        outside,
        unavailable,
        left_out,
        expired,
        raw_not_kept,
    };

    std::string table;
    Layer layer{};
    std::string loader;
    bool is_raw = false;
    Range range;
    Why why{};
    /// The times that the user gave, where an end of `range` is only an estimate of one.
    std::optional<Timestamp> since;
    std::optional<Timestamp> until;
    /// The user gave only a start, after which nothing is stored, so `range` has only that.
    bool is_open = false;

    /// It was left out or dropped on purpose, so waiting will not fill it.
    bool is_on_purpose() const { return why >= Why::left_out; }
    std::string describe() const;
};

/// Has the gaps in order.
struct Incomplete : Error {
    explicit Incomplete(std::vector<Gap> found) : Error("{}", found.front().describe()), gaps(std::move(found)) {}

    std::vector<Gap> gaps;
};

/// What a store has of a table with positions, as of one entry of `changes`.
class Holdings {
  public:
    explicit Holdings(const Subject& subject);

    /// An end that `wanted` leaves open is that of the stored rows.
    Range range_of(const Wanted& wanted) const;
    /// What that range lacks, apart from `elsewhere`. A range that is not explicit passes over `unwanted`.
    std::vector<Gap> gaps(const Wanted& wanted, const RangeSet& elsewhere = {}) const;
    /// The entries after `change` by which rows of the table were replaced, removed or expired.
    std::vector<Change> changes_since(uint64_t change) const;

    /// It is read before all else.
    uint64_t last_change = 0;
    RangeSet stored;
    RangeSet unwanted;
    /// No reorg can change the rows before this.
    Position final_end = 0;
    /// The imported blocks that no node has vouched for yet.
    RangeSet unlinked;
    /// What is stored before `final_end`, but for what rests on those.
    RangeSet finalized;

  private:
    /// A contract with no `start_block` is watched from where a run began, and may have logged before that.
    enum class Contracts : uint8_t { as_watched, from_their_earliest };

    /// Where the table can have rows.
    RangeSet possible(Contracts contracts) const;
    bool would_have_rows(Range gap) const;
    std::vector<std::pair<Gap::Why, RangeSet>> causes() const;

    const Subject& subject_;
    Coverage coverage_;
    std::shared_ptr<const Catalogue> catalogue_;
    const Loader* loader_ = nullptr;
    bool is_raw_ = false;
};

}  // namespace chainkeep::exporting
