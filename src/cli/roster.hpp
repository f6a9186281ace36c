#pragma once

#include "cli/settings/validator_list.hpp"
#include "consensus/labels.hpp"
#include "node/beacon.hpp"
#include "node/registry.hpp"
#include "store/store.hpp"

namespace chainkeep::cli {

/// The validators of `--validators` as the chain knows them: each key and withdrawal address as indexes.
class Roster {
  public:
    Roster(ValidatorList given, BeaconNodes& nodes, Store& store, double retry_seconds)
        : given_(std::move(given)), nodes_(nodes), store_(store), retry_seconds_(retry_seconds), stamps_(stamps()) {}

    /// Throws unless the chain has one of them.
    void resolve(const std::stop_token& stop);
    /// The same, but it waits for one.
    void await_one(const std::stop_token& stop);
    /// Follows the files and the chain, and returns once they name other validators. It keeps the labels current.
    void await_change(const std::stop_token& stop);

    /// The indexes, and the keys and addresses that may yet bring more.
    const ValidatorList& list() const { return resolved_; }
    const consensus::Labels& labels() const { return labels_; }

  private:
    /// The time and the size of each file that was given.
    using Stamps = std::vector<std::pair<int64_t, uintmax_t>>;

    Stamps stamps() const;
    /// Nothing unless a file has changed.
    std::optional<ValidatorList> read_changed_files();
    /// Gives the list that it replaces.
    ValidatorList adopt(ValidatorList list);
    void refresh(const std::stop_token& stop);
    void look_up(const std::stop_token& stop);
    void find_by_address(Route& route);
    /// Gives the indexes that the chain has not reached.
    RangeSet find_given(Route& route, const RegistryVisitor& add);
    void apply_entries(consensus::Labels& labels, const std::vector<RegistryEntry>& found) const;
    void warn_once(const std::string& message);

    ValidatorList given_;
    BeaconNodes& nodes_;
    Store& store_;
    double retry_seconds_;

    ValidatorList resolved_;
    consensus::Labels labels_;
    /// Of the files as they were read, and as they were last seen.
    Stamps stamps_;
    Stamps last_seen_ = stamps_;
    std::optional<uint64_t> looked_up_epoch_;
    /// What the search for the withdrawal addresses has found, and how far it has come in the registry and the blocks.
    RangeSet by_address_;
    uint64_t searched_indexes_ = 0;
    Position searched_slots_ = 0;
    std::set<std::string> warned_;
};

/// `--validators` for a verb that has no node. The keys must be among the store's labels. Throws UsageError.
consensus::ValidatorFilter stored_filter(const ValidatorList& list, StoreReader& store);

}  // namespace chainkeep::cli
