#pragma once

#include "consensus/labels.hpp"
#include "store/reader.hpp"

namespace chainkeep::staking {

/// A validator that has missed this many votes in a row counts as offline.
inline constexpr uint32_t misses_when_offline = 2;
/// Votes missed in a row are counted back over this many epochs.
inline constexpr uint64_t epochs_looked_at = 16;

/// How one watched validator is doing. The counts of duties and blocks are of the last 24 hours of stored slots.
struct Standing {
    consensus::Labelled validator;
    /// Both are nothing until a node or a snapshot has told.
    std::optional<std::string> status;
    std::optional<uint64_t> balance;
    uint32_t missed_in_a_row = 0;
    uint32_t missed_proposals = 0;
    uint32_t sync_duties = 0;
    uint32_t missed_sync_duties = 0;
    uint32_t wrong_fee_recipients = 0;
    bool was_just_slashed = false;

    bool is_offline() const { return missed_in_a_row >= misses_when_offline; }
};

struct Standings {
    /// By index. It is empty if the store watches no validator.
    std::map<uint64_t, Standing> validators;
    /// The slot after the last whose votes are counted, or 0 if none are.
    Position votes_end = 0;
    /// A loader of other duties that has not kept up with the blocks.
    std::optional<std::string_view> lagging;
};

/// Reads them from the store's recent rows.
Standings read_standings(StoreReader& store);

/// What a node last said of a validator, which is newer than the last snapshot.
struct HeadState {
    std::string status;
    uint64_t balance = 0;
};
/// Tells `read_standings` in this process which validators it follows, whatever another run has been given since.
void note_followed(consensus::Labels validators, std::map<uint64_t, HeadState> states);

}  // namespace chainkeep::staking
