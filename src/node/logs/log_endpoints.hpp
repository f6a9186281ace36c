#pragma once

#include "node/execution.hpp"
#include "node/logs/sampler.hpp"
#include "node/logs/window.hpp"

namespace chainkeep {

/// What a run has learned of each endpoint's `eth_getLogs`. All workers share it.
class LogEndpoints {
  public:
    explicit LogEndpoints(ExecutionNodes& of);

    struct Lessons {
        /// Filters differ in how many logs they bring, so each kind has its own window.
        LogWindow& window(const execution::LogFilter& filter);

        Feature method;
        std::atomic<bool> is_distrusted = false;
        std::atomic<int> bad_replies_in_a_row = 0;
        /// The last round count of logs that proved to be all there were.
        std::atomic<size_t> uncut_count = 0;

      private:
        std::mutex mutex_;
        std::map<std::tuple<std::vector<Hash>, execution::TopicFilter, bool>, LogWindow> windows_;
    };
    Lessons& of(const Endpoint& endpoint) { return lessons_.at(&endpoint); }
    bool is_distrusted(const Endpoint& endpoint) const { return lessons_.at(&endpoint).is_distrusted; }

    /// Those that the next job may ask for logs.
    std::set<const Endpoint*> usable();

    /// Asks it for no more logs in this run, and says why. Throws StartOver.
    [[noreturn]] void distrust(const Endpoint& endpoint, std::string_view why);
    /// It has refused the logs of a single block, as one does that lacks the method. Throws StartOver.
    [[noreturn]] void note_unserved(const Endpoint& endpoint, std::string_view words);

    ExecutionNodes& nodes;
    Sampler sampler;

  private:
    std::map<const Endpoint*, Lessons> lessons_;
    std::atomic_flag has_told_of_receipts_;
};

}  // namespace chainkeep
