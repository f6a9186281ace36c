#pragma once

#include "store/store.hpp"

namespace chainkeep {

/// Neighbouring positions that are not completed for one cause.
struct Setback {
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
    RangeSet without_raw;
    RangeSet without_senders;
    /// Only for some validators.
    RangeSet narrowed;
    RangeSet claimed;
    /// Between the store's start and its last loaded position, and never tried.
    RangeSet pending;
    std::vector<Setback> setbacks;

    RangeSet underived() const;
    bool has_fault() const;
};

std::vector<LoaderReport> report(Store& store);

}  // namespace chainkeep
