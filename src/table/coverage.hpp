#pragma once

#include <functional>
#include <set>

#include "base/range.hpp"
#include "table/scope.hpp"

namespace chainkeep {

enum class Status : uint8_t {
    completed,
    failed,
    /// Pruned at the node. It is no fault, and is tried again only when asked for.
    unavailable,

    // Those of the plan stage.
    /// A run has asked for it, and it is not loaded yet.
    pending,
    /// It lies between ranges that runs have asked for.
    left_out,
    /// It is below the loader's floor.
    expired,
    /// It is loaded, and its replies were dropped on purpose.
    raw_expired,

    /// Of the link stage: it was imported, and is not known to be on a node's chain. So it does not count as final.
    unlinked,
};

std::string_view name_of(Stage stage);
std::string_view name_of(Status status);

/// Neighbouring positions of which a store says the same, for one loader and stage.
struct Run {
    std::string loader;
    Stage stage{};
    Range range;
    Status status{};
    /// Of a completed run. `raw` is set only in the load stage, and `derived` only in the transform stage.
    Scope scope;
    uint32_t loader_version = 0;
    std::string error;

    bool completed(Stage in) const { return stage == in && status == Status::completed; }
    /// Whether the two differ in nothing but their ranges.
    bool is_like(const Run& other) const;
    bool operator==(const Run&) const = default;
};

/// What a layer has stored, as the fewest runs. Its size does not depend on how long the chain is.
class Coverage {
  public:
    /// Takes the place of whatever the run's loader and stage had in its range.
    void add(Run run);
    void remove(std::string_view loader, Stage stage, Range range);

    /// In the order of loader, stage and position.
    std::vector<Run> runs() const { return {runs_.begin(), runs_.end()}; }
    /// Only those of the stages that have rows.
    std::vector<Run> runs(std::string_view loader) const;
    /// The runs that `other` has not, exactly as they are here.
    std::vector<Run> runs_not_in(const Coverage& other) const;

    /// The positions of the loader's runs for which `holds`.
    RangeSet where(std::string_view loader, const std::function<bool(const Run&)>& holds) const;
    RangeSet with_status(std::string_view loader, Stage stage, Status status) const;
    RangeSet completed(std::string_view loader, Stage stage) const {
        return with_status(loader, stage, Status::completed);
    }
    /// The positions that have this status in a stage without rows.
    RangeSet planned(std::string_view loader, Status status) const;
    /// What is left out or expired. It is no gap, and is not fetched.
    RangeSet unwanted(std::string_view loader) const;
    RangeSet unlinked(std::string_view chain) const { return planned(chain, Status::unlinked); }
    /// Gives `ranges` this status in the plan stage.
    void plan(std::string_view loader, const RangeSet& ranges, Status status);
    /// Takes this status of the plan stage from whatever has it in `range`.
    void unplan(std::string_view loader, Range range, Status status);

    /// The position after the last that is completed, or 0.
    Position end_of(std::string_view loader, Stage stage) const { return completed(loader, stage).hull().end; }
    /// The last completed run that begins before `below`.
    std::optional<Run> last_completed(std::string_view loader, Stage stage, Position below) const;

    bool operator==(const Coverage&) const = default;

  private:
    struct ByStart {
        bool operator()(const Run& one, const Run& other) const {
            return std::tie(one.loader, one.stage, one.range.begin) <
                   std::tie(other.loader, other.stage, other.range.begin);
        }
    };

    std::set<Run, ByStart> runs_;
};

}  // namespace chainkeep
