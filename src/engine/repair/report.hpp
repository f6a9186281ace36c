#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// Neighbouring positions that are not completed for one cause.
struct FailedRange {
    Range range;
    Stage stage{};
    Status status{};
    std::string cause;
};

/// What a store holds for one loader.
struct LoaderReport {
    const LoaderInfo* loader = nullptr;
    std::optional<Checkpoint> checkpoint;
    RangeSet loaded;
    /// By this version of the loader.
    RangeSet derived;
    /// By another.
    RangeSet outdated;
    /// To be derived again, by a user's request.
    RangeSet requested;
    RangeSet without_raw;
    RangeSet without_senders;
    /// Only for some validators.
    RangeSet narrowed;
    RangeSet claimed;
    /// Claimed by workers that are gone.
    RangeSet expired;
    /// Within its extent, and never tried.
    RangeSet pending;
    std::vector<FailedRange> failed_ranges;

    RangeSet underived() const;
    /// From where the store began to as far as it has ever got.
    Range extent() const;
};

LoaderReport report(Store& store, const LoaderInfo& loader, const Requests& requests = {});

/// The loaders that have ever run on the store. Blocks are always among them.
std::vector<const LoaderInfo*> begun_loaders(Store& store);

}  // namespace chainkeep
