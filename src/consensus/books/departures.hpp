#pragma once

#include "consensus/books/day_inputs.hpp"
#include "consensus/books/ledger.hpp"

namespace chainkeep::consensus {

/// The slashings and consolidations of one day, whose amounts depend on a validator's state at the time. The steps are
/// called in the order in which they stand here.
class DayDepartures {
  public:
    /// Books the first penalty of each slashing, and starts the tallies that the other two steps read.
    DayDepartures(const DayInputs& inputs, Ledger& ledger);

    /// After the votes, which are paid first, and before anything else.
    void book_consolidations();
    /// After all else. The penalty depends on the sum of recent slashings, which no route gives. So it is read from
    /// the balances on either side of the one epoch transition that takes it, in the whole steps that the spec allows.
    void book_second_penalties();

  private:
    /// A validator at the end of an epoch.
    struct State {
        int64_t balance = 0;
        int64_t effective_balance = 0;
        bool slashed = false;
        uint64_t withdrawable_epoch = 0;
    };
    /// Something that happens to a validator as the epoch after `epoch` begins.
    struct Event {
        uint64_t epoch = 0;
        uint64_t index = 0;
        State before;
        uint64_t target = 0;
    };

    Position start_after(uint64_t epoch) const { return (epoch + 1) * inputs_.spec.slots_per_epoch(); }
    const State* state_of(uint64_t epoch, uint64_t index) const;
    void book_first_penalties();
    void find_second_penalties();
    void find_consolidations();

    const DayInputs& inputs_;
    Ledger& ledger_;
    /// By epoch and index.
    std::map<std::pair<uint64_t, uint64_t>, State> states_;
    std::vector<Event> second_penalties_;
    std::vector<Event> consolidations_;
};

}  // namespace chainkeep::consensus
