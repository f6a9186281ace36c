#pragma once

#include <mutex>

#include "base/range.hpp"
#include "node/rpc_error.hpp"

namespace chainkeep {

/// How many blocks to ask one endpoint for in one `eth_getLogs`. It learns the endpoint's limits on blocks and on logs
/// from its refusals, and puts each to the test again in time.
class LogWindow {
  public:
    uint64_t blocks() const;
    /// How many windows are worth asking for at once: more than one only where they are narrow for the logs they bring.
    uint64_t at_once() const;

    void note_served(uint64_t blocks, size_t logs);
    /// `words` are those of the error, which may state the limit.
    void note_refused(uint64_t blocks, RpcFault fault, std::string_view words);
    /// No answer came, which may be the window's fault.
    void note_failed();
    /// The endpoint gave this many logs of more, without a word.
    void note_cut(uint64_t blocks, size_t logs);
    bool cuts_at(size_t logs) const;

  private:
    /// This many keep a reply to some tens of megabytes.
    static constexpr double most_wanted_logs = 30'000;
    static constexpr uint64_t first_probe_gap = 16;

    void note_too_wide(uint64_t blocks, std::optional<uint64_t> limit);

    mutable std::mutex mutex_;
    uint64_t blocks_ = 100;
    uint64_t widest_served_ = 0;
    uint64_t narrowest_refused_ = no_end;
    /// After this many more answers, a wider window is tried again.
    uint64_t until_probe_ = 0;
    uint64_t probe_gap_ = first_probe_gap;

    double wanted_logs_ = most_wanted_logs;
    /// The next answer shows how many logs the endpoint takes.
    bool had_too_many_ = false;
    size_t most_served_ = 0;
    size_t last_logs_ = 0;
    std::optional<size_t> cut_at_;
};

}  // namespace chainkeep
