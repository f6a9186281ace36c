#pragma once

#include "consensus/chain_spec.hpp"
#include "table/coverage.hpp"

namespace chainkeep::consensus {

/// The slots whose validators are kept.
struct Snapshots {
    static constexpr std::string_view option = "snapshots";

    /// The last of each UTC day.
    bool daily = false;
    /// The first of each epoch.
    bool epoch = false;
    bool all_slots = false;

    static Snapshots of(const LoaderOptions& options);
    /// As the option has them.
    std::string_view text() const;
    std::vector<Position> slots_in(Range range, const ChainSpec& spec) const;

    Snapshots operator|(Snapshots other) const {
        if (all_slots || other.all_slots) return {.all_slots = true};
        return {daily || other.daily, epoch || other.epoch};
    }
    bool operator==(const Snapshots&) const = default;
};

/// A snapshot that is in the store's derived tables.
struct StoredSnapshot {
    Position slot = 0;
    LoaderOptions options;
};

/// Finds the snapshots of one loader in a store's coverage.
class StoredSnapshots {
  public:
    StoredSnapshots(const Coverage& coverage, std::string_view loader, const ChainSpec& spec);

    std::vector<StoredSnapshot> within(Range range) const;
    std::optional<StoredSnapshot> last_before(Position end) const;
    std::optional<StoredSnapshot> first_from(Position begin) const;

  private:
    std::vector<Run> runs_;
    const ChainSpec& spec_;
};

}  // namespace chainkeep::consensus
