#pragma once

#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

/// A validator that `--validators` has named, with what its operator says of it.
struct Labelled {
    uint64_t index = 0;
    std::optional<BlsPubkey> pubkey;
    std::string label;
    std::optional<Address> fee_recipient;
    /// It had no duty before this slot.
    Position idle_until = 0;
    /// The last list that was given has it.
    bool is_watched = true;

    static Labelled of(const StoredRow& row);
    bool operator==(const Labelled&) const = default;
};

/// By index.
using Labels = std::map<uint64_t, Labelled>;

const Table& labels_table();
Rows rows_of(const Labels& labels);

}  // namespace chainkeep::consensus
