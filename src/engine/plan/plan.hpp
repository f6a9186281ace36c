#pragma once

#include <optional>

#include "store/store.hpp"

namespace chainkeep {

/// What counts as due even where it is done.
enum class Redo : uint8_t { nothing, derived, all };

/// What a run is to leave in the store for one loader.
struct Goal {
    const LoaderInfo* loader = nullptr;
    /// `raw` asks for replies to be kept, `derived` for tables.
    Scope scope;
    /// Without a node, only what is loaded can be due.
    bool has_node = false;
    bool retry_unavailable = false;
    Redo redo = Redo::nothing;
    /// Whether a span has the snapshots and validators that are wanted.
    std::function<bool(const Span&)> is_wide_enough = [](const Span& /*any*/) { return true; };
};

/// One commit's worth of work.
struct Job {
    enum class From : uint8_t { node, raw_table };

    From from{};
    Range range;
    Scope scope;
    /// For a job from the raw table: the range to read around `range`, and what its blocks must link to.
    Range input;
    Edges edges;
    std::vector<Span> basis;
    /// For a job that mends one: all that is stored from `range.begin` on goes, however far `range` reaches.
    std::optional<Reorg> reorg;
    /// The blocks that are known to change, whatever is fetched.
    Range changes;
    /// No later job will link its blocks to those that follow.
    bool ends_range = false;
    /// The first reply comes from the node, even where the stored one before it could be reused.
    bool asks_afresh = false;
    /// Takes the rows in place of the store. BadData then ends the job, and is not mended.
    Draft* audit = nullptr;

    /// The part of the job that ends at `end`.
    Job up_to(Position end) const;
};

/// `scope`, and all that the spans of `basis` have.
Scope widened(Scope scope, const std::vector<Span>& basis);

/// Folds spans into the positions that a goal still lacks.
class DueRanges {
  public:
    explicit DueRanges(Goal goal) : goal_(std::move(goal)) {}

    void add(const Span& span);
    RangeSet within(Range range) const;

  private:
    Goal goal_;
    RangeSet loaded_;
    RangeSet derived_;
    RangeSet unavailable_;
};

RangeSet due_ranges(Store& store, const Goal& goal, Range range);

/// The job for the first due position of `piece`, given the spans of its chunks.
/// A fetch takes in whole any stored span that it redoes: only at a span's edges can its links be checked.
std::optional<Job> plan_job(const Goal& goal, Range piece, const std::vector<Span>& spans);

/// A job that fetches `range` again, with the spans that it overlaps, and narrows the scope of none.
Job plan_refetch(const Scope& scope, Range range, const std::vector<Span>& spans);

}  // namespace chainkeep
