#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/range.hpp"
#include "base/time.hpp"
#include "consensus/fork.hpp"

namespace chainkeep::consensus {

/// The reply of `/eth/v1/beacon/genesis`.
struct Genesis {
    explicit Genesis(std::string reply_text);

    /// What tells this network from any other. Devnets often share their validators, so the time is part of it.
    std::string network_id() const;

    std::string reply;
    Timestamp time;
    Hash validators_root{};
    FixedBytes<4> fork_version{};
};

/// A fork as the node schedules it. It may be one that we cannot decode.
struct ScheduledFork {
    std::string name;
    std::optional<Fork> known;
    std::string version;
    Epoch epoch{};
    /// Nothing for a fork that never starts.
    std::optional<Slot> slot;
};

/// A network's timing, forks and limits, as its node tells them.
class ChainSpec {
  public:
    /// `reply` is that of `/eth/v1/config/spec`. Throws BadData.
    ChainSpec(Genesis genesis, std::string reply);

    const Genesis& genesis() const { return genesis_; }
    const std::string& reply() const { return reply_; }
    /// Every key of the reply. A value that is not a string is kept as JSON.
    const std::map<std::string, std::string>& values() const { return values_; }
    std::string network_name() const;
    /// That of its execution layer.
    std::optional<uint64_t> chain_id() const { return number("DEPOSIT_CHAIN_ID"); }

    uint64_t slot_duration_ms() const { return slot_duration_ms_; }
    uint64_t slots_a_day() const { return 86'400'000 / slot_duration_ms_; }
    uint64_t slots_per_epoch() const { return slots_per_epoch_; }
    uint64_t epochs_per_sync_period() const {
        return std::max<uint64_t>(number("EPOCHS_PER_SYNC_COMMITTEE_PERIOD").value_or(256), 1);
    }
    /// A slashed validator waits this many epochs to withdraw, and pays its second penalty half way.
    uint64_t slashing_epochs() const { return number("EPOCHS_PER_SLASHINGS_VECTOR").value_or(8192); }
    Timestamp time_of(Slot slot) const;
    Slot first_slot_from(Timestamp time) const;
    Epoch epoch_of(Slot slot) const { return Epoch{std::to_underlying(slot) / slots_per_epoch_}; }
    /// Nothing for an epoch that no chain will reach, such as the 2^64-1 of an unscheduled fork.
    std::optional<Slot> first_slot_of(Epoch epoch) const;

    /// In the order that they start.
    const std::vector<ScheduledFork>& forks() const { return forks_; }
    const ScheduledFork& fork_at(Slot slot) const;
    /// The first scheduled fork that we cannot decode, if any.
    const ScheduledFork* first_unknown_fork() const;
    /// Those before it.
    Range known_slots() const;
    /// Where `fork`, or a later one in its place, starts; `no_end` if none is scheduled.
    Position start_of(Fork fork) const;
    /// From Gloas a block holds a bid, and its payload counts only if the next block builds on it.
    bool has_bids_at(Slot slot) const { return std::to_underlying(slot) >= start_of(Fork::gloas); }
    /// Throws BadData for a slot of a fork that we cannot decode.
    const Preset& preset_at(Slot slot) const;

    /// Nothing for a key that the node left out.
    std::optional<uint64_t> number(const std::string& key) const;

  private:
    std::optional<uint64_t> number_up_to(const std::string& key, uint64_t most) const;
    void read_timing();
    void read_forks();
    Preset read_preset(Fork fork) const;

    Genesis genesis_;
    std::string reply_;
    std::map<std::string, std::string> values_;
    uint64_t slot_duration_ms_ = 0;
    uint64_t slots_per_epoch_ = 0;
    std::vector<ScheduledFork> forks_;
    std::array<Preset, fork_names.size()> presets_;
};

}  // namespace chainkeep::consensus
