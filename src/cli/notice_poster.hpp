#pragma once

#include <deque>

#include "cli/output/progress_display.hpp"
#include "cli/settings/options.hpp"
#include "monitor/notice.hpp"

namespace chainkeep::cli {

/// Keeps a notice posted in a store for as long as it lives, so that other processes can tell how a writer is doing.
class NoticePoster {
  public:
    /// `subject` tells it from this process's other posters. The first of `meters` that is not full is the headway.
    NoticePoster(const Options& options, Layer layer, std::string_view subject, Intent intent,
                 std::vector<Meter> meters);
    NoticePoster(const NoticePoster&) = delete;
    NoticePoster& operator=(const NoticePoster&) = delete;
    ~NoticePoster();

    void set_intent(Intent intent);

  private:
    void keep_posted(const std::stop_token& stop);
    void look();
    void look_at_nodes();
    std::optional<Headway> headway();
    bool is_due() const;
    void post();

    /// It has a store of its own, which waits for no outage and can still end the notice once the run is stopped.
    std::stop_source give_up_;
    std::unique_ptr<Store> store_;
    std::vector<Meter> meters_;
    uint32_t stall_seconds_;
    /// It posts this often even if nothing has changed.
    int64_t renewal_seconds_;

    std::mutex mutex_;
    Notice notice_;
    Notice posted_;
    double last_try_ = 0;
    std::unique_ptr<Claim> lease_;

    /// When the meter in use had which count, over the last minute.
    const Meter* counted_ = nullptr;
    std::deque<std::pair<double, uint64_t>> counts_;

    std::jthread thread_;
};

}  // namespace chainkeep::cli
