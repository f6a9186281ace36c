#pragma once

#include "store/store.hpp"
#include "table/catalogue.hpp"

namespace chainkeep {

/// How far one loader's floor can rise.
struct Expiry {
    /// Its range is empty if nothing would change.
    Clear step;
    /// The stored positions that would go.
    RangeSet going;
    /// Why more of what was asked for stays; empty if only the size of a chunk keeps any.
    std::string held_back;
};

/// What can go of `loaders` before a position: nothing that may yet be reorganized, and nothing that work still to be
/// done needs. They are in the order of the catalogue, and so is the result.
std::vector<Expiry> plan_expiry(StoreReader& store, const Catalogue& catalogue, std::span<const Loader* const> loaders,
                                Position before, Clear::Why what);

/// Raises all of the floors in one commit.
void expire(StoreWriter& store, const std::vector<Expiry>& expiries);

}  // namespace chainkeep
