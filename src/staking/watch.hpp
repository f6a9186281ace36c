#pragma once

#include <mutex>

#include "staking/standing.hpp"

namespace chainkeep::staking {

/// The watched validators that share a label.
struct Group {
    uint64_t validators = 0;
    /// By status; `unknown` for those that have none yet.
    std::map<std::string, uint64_t> statuses;
    /// Nothing unless every balance is known.
    std::optional<uint64_t> balance = 0;
    uint64_t offline = 0;
    /// The most of any of them.
    uint64_t missed_in_a_row = 0;
    uint64_t missed_proposals = 0;
    uint64_t sync_duties = 0;
    uint64_t missed_sync_duties = 0;
    uint64_t slashings = 0;
    uint64_t wrong_fee_recipients = 0;

    void add(const Standing& standing);
};

/// What can be said of the watched validators now.
struct Outlook {
    uint64_t watched = 0;
    /// If it is set, the store is too far behind to tell, and there are no standings or groups.
    std::optional<std::string> why_unknown;
    std::shared_ptr<const Standings> standings;
    /// By label.
    std::map<std::string, Group> groups;
};

/// Reads the outlook for any number of threads, which share each reading for a while.
class ValidatorWatch {
  public:
    explicit ValidatorWatch(StoreReader& store) : store_(store) {}

    Outlook outlook();

  private:
    std::optional<std::string> why_stale() const;

    StoreReader& store_;
    std::mutex mutex_;
    std::optional<consensus::ChainSpec> spec_;
    std::shared_ptr<const Standings> standings_ = std::make_shared<Standings>();
    std::optional<std::string> failure_;
    double fresh_until_ = 0;
};

}  // namespace chainkeep::staking
