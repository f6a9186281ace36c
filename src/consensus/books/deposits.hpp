#pragma once

#include "consensus/books/day_inputs.hpp"
#include "consensus/books/ledger.hpp"

namespace chainkeep::consensus {

/// The deposits of one day. What reached a balance is what waited at the opening, plus what came, less what waits at
/// the close. That also covers the gwei which a switch to compounding, or Electra's start, sends back to the queue.
class DayDeposits {
  public:
    explicit DayDeposits(const DayInputs& inputs);

    /// Deposits name a key, and the books an index.
    void identify(std::string_view pubkey, uint64_t index);
    void book(Ledger& ledger) const;
    /// A key's deposits are lost until one is rightly signed. Each is of 1 ETH or more, so once all else is booked, the
    /// balance of a new validator shows which was the first.
    void drop_badly_signed(Ledger& ledger) const;

  private:
    struct OfKey {
        std::optional<uint64_t> index;
        /// By the slot that brought each. Those that waited have the day's first.
        std::multimap<Position, int64_t> amounts;
        int64_t still_queued = 0;
    };

    OfKey& of(const StoredRow& row) { return keys_[std::string(row.text("pubkey"))]; }

    const DayInputs& inputs_;
    std::map<std::string, OfKey, std::less<>> keys_;
};

}  // namespace chainkeep::consensus
