#pragma once

#include <mutex>
#include <random>

#include "execution/events/selector.hpp"

namespace chainkeep {

/// Chooses the blocks at which answers to `eth_getLogs` are held against receipts. All workers share it.
class Sampler {
  public:
    /// What a scan has been told about a range, and at what cost.
    struct Answers {
        Range range;
        /// All that the run has to do there.
        Range whole;
        /// Tells the filters apart, as each has its own density.
        Hash subject{};
        const execution::LogsByBlock& found;
        size_t calls = 0;
        /// At least one block is to be chosen.
        bool insists = false;
        /// The range ends with the newest block that the run asks about, which an index that lags would lack.
        bool is_newest = false;
        /// How many blocks right before the range a search has gone through without meeting any log.
        uint64_t searched_in_vain = 0;
    };

    /// Blocks in the order to try them. The first that has any log is checked, as a block without logs shows nothing.
    using Search = std::vector<Position>;

    std::vector<Search> choose(const Answers& answers);

  private:
    /// How often one filter's logs have come.
    struct Density {
        uint64_t blocks = 0;
        uint64_t with_logs = 0;
        /// A silence is suspect if it should have had this many blocks with logs. Each check raises that.
        double surprise = 16;

        /// How far to look for a block with any log. That is far only on a chain whose blocks are mostly empty.
        uint64_t search_length() const;
    };
    static std::optional<Range> suspect_silence(const Answers& answers, Density& density);
    Position any_of(Range range);

    std::mutex mutex_;
    std::mt19937_64 random_{std::random_device()()};
    const uint64_t offset_ = random_();
    std::map<Hash, Density> densities_;
    size_t calls_since_sample_ = 0;
    bool takes_one_with_logs_ = false;
};

}  // namespace chainkeep
