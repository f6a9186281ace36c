#pragma once

#include "engine/plan/bounds.hpp"
#include "engine/repair/report.hpp"
#include "store/store.hpp"

namespace chainkeep {

enum class Problem : uint8_t {
    // Those that coverage shows.
    gap,
    failed,
    unavailable,
    stale_claim,
    untransformed,
    stale_version,
    lost_record,
    // One that a loader finds in its rows.
    unexplained,
    // Those that only a verification does.
    bad_raw,
    bad_link,
    bad_rows,
    stray_rows,
    untied,
};
std::string_view name_of(Problem problem);

enum class Remedy : uint8_t { none, fix, reprocess, refetch };

/// Something that is wrong with a range of a loader, or worth knowing of it.
struct Finding {
    Layer layer{};
    /// Empty, as is the range, if it is about the whole layer.
    std::string_view loader;
    Problem problem{};
    Range range;
    std::string cause;
    Remedy remedy{};

    /// What no command can mend, and is only worth knowing, is no fault.
    bool is_fault() const { return remedy != Remedy::none || problem == Problem::untied; }

    /// The command that mends it, with `store_flags` at its end; empty if none does.
    std::string command(std::string_view store_flags) const;
};

/// Holds a claim that tells others that loaded ranges are about to be derived.
std::unique_ptr<Claim> announce_transformer(StoreWriter& store);

/// What a loader's coverage lacks within `bounds`. Where those are not given it goes by the loader's own ends.
std::vector<Finding> find_problems(StoreReader& store, const Catalogue& catalogue, const LayerReport& report,
                                   const Loader& loader, const Bounds& bounds);
/// Damage to the store's own records, with which no report can be made.
std::vector<Finding> find_lost_records(Store& store, const Tables& tables);

}  // namespace chainkeep
