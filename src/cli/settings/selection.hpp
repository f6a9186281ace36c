#pragma once

#include <set>

#include "cli/settings/options.hpp"
#include "engine/datasets.hpp"

namespace chainkeep::cli {

/// The loaders that a run is to fill.
struct Selection {
    bool consensus_blocks = false;
    bool execution_blocks = false;
    std::vector<ChosenDataset> datasets;
};

/// For work that chooses its loaders itself.
inline const Selection all_blocks{.consensus_blocks = true, .execution_blocks = true};

/// `--loaders`, in lower case. Throws UsageError for one that does not exist.
std::set<std::string, std::less<>> named_loaders(const Options& options);

/// What `--loaders` and `--validators` ask for, with all that those need. With neither it is the blocks, and
/// `by_default`. Throws UsageError for a loader that does not exist.
Selection select_loaders(const Options& options, const std::vector<std::string>& by_default);

/// `--validators`, with an index in place of each key that the chain has. Keys need `nodes`.
ValidatorList resolve_validators(const Options& options, BeaconNodes* nodes, const std::stop_token& stop);

}  // namespace chainkeep::cli
