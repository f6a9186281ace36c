#pragma once

#include "cli/settings/options.hpp"
#include "consensus/dataset.hpp"
#include "engine/repair/maintenance.hpp"

namespace chainkeep::cli {

struct Selected {
    const LoaderInfo* loader = nullptr;
    /// The user asked for it, or for one that needs it.
    bool named = true;
};

/// The loaders of one layer that a run is to fill, each after its inputs.
using Selection = std::vector<Selected>;

/// What `--loaders` and `--validators` ask for of a layer, with all that those need. With neither it is the blocks, and
/// `by_default`. Throws UsageError for a loader that does not exist.
Selection select_loaders(const Options& options, Layer layer, const std::vector<std::string>& by_default = {});

/// Throws UsageError for a range that is empty or a loader that does not exist. It comes before any store is touched.
void check_target(const Options& options);
/// A range for the other layer alone leaves this one out.
bool is_out_of_range(const Options& options, Layer layer);
/// What `--loaders` and the range flags name of a layer.
Target target_of(const Options& options, StoreReader& store, const Catalogue& catalogue);

}  // namespace chainkeep::cli
