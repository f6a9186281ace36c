#pragma once

#include "consensus/chain_spec.hpp"

namespace chainkeep::consensus {

inline constexpr int64_t day_seconds = 86'400;

/// UTC days as ranges of slots. A slot is in the day in which it starts.
class Calendar {
  public:
    /// `spec` must outlive it.
    explicit Calendar(const ChainSpec& spec) : spec_(spec) {}

    Timestamp midnight_before(Position slot) const;
    Range day_of(Position slot) const;
    /// The days whose last slot is in `range`, which has an end.
    std::vector<Range> days_closing_in(Range range) const;
    Range whole_days_in(Range range) const;
    Range days_over(Range range) const;

    /// The whole epochs that the books of `days` are made from. They begin two epochs early, as votes are paid that
    /// much later, and end one late, as a payload may show late what a block has withdrawn.
    Range with_margins(Range days) const;
    /// The days that are in `known` with their margins.
    Range days_within(Range known) const;
    /// The days that overlap `changed` with their margins.
    Range days_reading(Range changed) const;

  private:
    const ChainSpec& spec_;
};

}  // namespace chainkeep::consensus
