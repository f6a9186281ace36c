#pragma once

#include "store/reader.hpp"
#include "table/catalogue.hpp"

namespace chainkeep {

/// What a store holds for one loader.
struct LoaderReport {
    const LoaderInfo* loader = nullptr;
    std::optional<Checkpoint> checkpoint;
    std::vector<Run> runs;

    RangeSet loaded;
    /// By this version of the loader.
    RangeSet derived;
    /// By another.
    RangeSet outdated;
    /// To be derived again, by a user's request.
    RangeSet requested;
    RangeSet without_raw;
    /// Imported, and not known to be on a node's chain.
    RangeSet unlinked;
    /// Loaded before something more was defined, and so not among `loaded`.
    RangeSet outgrown;
    RangeSet claimed;
    /// Claimed by workers that are gone.
    RangeSet expired;
    /// Nobody has asked for these, or they are below its floor. Neither is a gap.
    RangeSet left_out;
    RangeSet below_floor;
    /// A run has asked for these, which nobody has tried yet.
    RangeSet asked;
    /// Within its extent, and never tried.
    RangeSet pending;

    RangeSet underived() const;
    /// From where the store began to as far as it has ever got, or, for a chain, was asked to.
    Range extent() const;
};

/// Where a report's coverage comes from.
enum class Records : uint8_t {
    runs,
    /// All of the chunks' rows are read, which finds one that someone has deleted.
    chunks,
};

/// What a store holds for each loader of a layer.
struct LayerReport {
    LayerReport(StoreReader& store, const Catalogue& catalogue, Records records = Records::runs,
                const Requests& requests = {});

    const LoaderReport& of(std::string_view loader) const { return loaders.at(loader); }

    Coverage coverage;
    std::map<std::string_view, LoaderReport> loaders;
};

/// The loaders that have ever run on the store. The blocks are among them, unless only a sparse chain has run.
std::vector<const Loader*> begun_loaders(StoreReader& store, const Catalogue& catalogue);

}  // namespace chainkeep
